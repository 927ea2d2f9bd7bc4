package quest

import "time"

// WithAlarm has each of an asker's waits end when a test says so.
func WithAlarm(o AskOptions, alarm <-chan time.Time) AskOptions {
	o.timer = func(time.Duration) <-chan time.Time { return alarm }
	return o
}
