//go:build unix

package hardware

import (
	"os"
	"strconv"
	"syscall"
)

// inodeOf returns a file's inode number as inodes.sh prints it.
func inodeOf(info os.FileInfo) string {
	return strconv.FormatUint(info.Sys().(*syscall.Stat_t).Ino, 10)
}
