package oplog

// Conceal keeps further texts out of the file, and out of what the user is shown too. No other goroutine may be
// showing a message meanwhile.
func (l *Log) Conceal(texts []string) {
	l.Hide(texts)
	earlier, further := l.Redact, Redactor(texts)
	l.Redact = func(message string) string { return earlier(further(message)) }
}
