package page

import (
	"context"
	"io"
	"net/http"
	"time"

	"example.org/ums/gateways/door"
)

const (
	eventStream = "text/event-stream"
	// beat is how often a page is refreshed with no news, for what nothing announces,
	// such as who is online.
	beat = 10 * time.Second
	// settling is the least time between two events.
	settling = 100 * time.Millisecond
)

// Events streams a server-sent event at once, and another after each change, until the
// browser leaves or the website closes. Watch is called before each event. The function that it returns waits
// for the first change since, or for its context to end.
func Events(v *Visit, watch func() (wait func(context.Context))) error {
	v.W.Header().Set("Content-Type", eventStream)
	v.W.Header().Set("X-Accel-Buffering", "no") // nginx would hold it back.
	open, stop := door.UntilClosing(v.R)
	defer stop()
	for open.Err() == nil {
		wait := watch()
		_, _ = io.WriteString(v.W, "retry: 2000\ndata: changed\n\n") // A failure ends the context.
		_ = http.NewResponseController(v.W).Flush()
		pause := time.After(settling)
		ctx, stop := context.WithTimeout(open, beat)
		wait(ctx)
		stop()
		<-pause
	}
	return nil
}
