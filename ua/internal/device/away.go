package device

import "sync/atomic"

// Away is what the user has said of not attending to this device. It is in memory
// only, so none outlasts the program that was told it.
type Away struct {
	text    atomic.Value
	changes beacon
}

// Text is empty while the user attends.
func (a *Away) Text() string {
	text, _ := a.text.Load().(string)
	return text
}

// Set changes that.
func (a *Away) Set(text string) {
	if was, _ := a.text.Swap(text).(string); was != text {
		a.changes.signal()
	}
}

// Reappear has the user shown at once in a room that they have just joined.
func (a *Away) Reappear() { a.changes.signal() }

// Changed returns a channel that the next change closes.
func (a *Away) Changed() <-chan struct{} { return a.changes.wait() }
