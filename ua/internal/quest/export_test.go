package quest

import "time"

// WithAlarm has each of an asker's waits end when a test says so.
func WithAlarm(o AskOptions, alarm <-chan time.Time) AskOptions {
	return WithTimer(o, func(time.Duration) <-chan time.Time { return alarm })
}

// WithTimer replaces [time.After].
func WithTimer(o AskOptions, after func(time.Duration) <-chan time.Time) AskOptions {
	o.timer = after
	return o
}
