package bus

import (
	"fmt"
	"regexp"
	"strconv"
)

// natsLog hears what nats-server would print. Clients can cause most of it at
// will, so it is logged at the debug level.
type natsLog struct {
	*Server
	fatal chan error // holds the first reason why nats-server could not start
}

// A client that oversteps its permissions or its subscriptions is only told so
// by nats-server, and may go on for ever. The log is the one place where the
// host learns of it: of every trespass, and of excess subscriptions now and then.
// The ID is read from before any text of the client's.
var (
	trespass = regexp.MustCompile(`(?i)(publish|subscription) violation|maximum subscriptions exceeded`)
	clientID = regexp.MustCompile(`^\S+ - cid:(\d+)`)
)

func (l natsLog) Errorf(format string, arguments ...any) {
	line := fmt.Sprintf(format, arguments...)
	l.log.Debug("nats-server", "said", line)
	if match := clientID.FindStringSubmatch(line); match != nil && trespass.MatchString(line) {
		if id, err := strconv.ParseUint(match[1], 10, 64); err == nil {
			l.roster.kickID(id)
		}
	}
}

func (l natsLog) Warnf(format string, arguments ...any) {
	l.log.Debug("nats-server", "said", fmt.Sprintf(format, arguments...))
}

func (l natsLog) Fatalf(format string, arguments ...any) {
	reason := fmt.Errorf(format, arguments...)
	for _, argument := range arguments {
		if cause, ok := argument.(error); ok {
			reason = cause
		}
	}
	select {
	case l.fatal <- reason:
	default:
	}
}

// Debugf is called for each new socket, of which nats-server gives no other sign.
func (l natsLog) Debugf(string, ...any) {
	select {
	case l.stirred <- struct{}{}:
	default:
	}
}

func (natsLog) Noticef(string, ...any) {}
func (natsLog) Tracef(string, ...any)  {}
