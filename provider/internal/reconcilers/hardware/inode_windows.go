package hardware

import "os"

// inodeOf returns "", since Windows has no number that a node would show too.
func inodeOf(os.FileInfo) string { return "" }
