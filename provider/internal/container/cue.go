package container

import "bytes"

// Cue is a line that a program writes to its standard error, at a point of its work.
type Cue struct {
	Line string
	// Then is called once it has come, and must not block.
	Then func()
}

// complaints collects a standard error, without its cue.
type complaints struct {
	cue   Cue
	lines bytes.Buffer
	// begun is where the last line begins, which may be unfinished.
	begun int
}

func (c *complaints) Write(data []byte) (int, error) {
	for part := range bytes.Lines(data) {
		c.lines.Write(part)
		if c.cue.Then != nil && string(c.lines.Bytes()[c.begun:]) == c.cue.Line+"\n" {
			c.lines.Truncate(c.begun)
			c.cue.Then()
		}
		if bytes.HasSuffix(part, []byte("\n")) {
			c.begun = c.lines.Len()
		}
	}
	return len(data), nil
}
