package mesh

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"golang.org/x/time/rate"
)

// natsLog hears what nats-server would print. Most of its warnings are about a
// node that is away, which the cluster reports in its own words, or can be
// caused by a stranger at the port. Those are logged at the debug level.
type natsLog struct {
	*Mesh
	fatal  chan error // holds the first reason why nats-server could not start
	alarms *rate.Limiter
}

func newNATSLog(m *Mesh) natsLog {
	return natsLog{m, make(chan error, 1), rate.NewLimiter(rate.Every(time.Minute), 10)}
}

var (
	// grave finds trouble with this node's disk or with what is on it.
	grave = regexp.MustCompile(`(?i)corrupt|critical|checksum|out of (\w+ )?(space|resources)|no space left|input/output error|permission denied|read-only file|too many open files|duplicate server name`)
	// A server gives JetStream up when its disk is full or fails, until it is restarted.
	givenUp = regexp.MustCompile(`(?i)will be DISABLED|disabling JetStream`)
)

func (l natsLog) Fatalf(format string, arguments ...any) {
	if strings.HasPrefix(format, "Error listening on port") { // see noPort
		return
	}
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

func (l natsLog) Errorf(format string, arguments ...any) { l.Warnf(format, arguments...) }

func (l natsLog) Warnf(format string, arguments ...any) {
	if line := fmt.Sprintf(format, arguments...); grave.MatchString(line) && l.alarms.Allow() {
		l.log.Warn("nats-server", "said", line)
	} else {
		l.log.Debug("nats-server", "said", line)
	}
	if givenUp.MatchString(format) {
		l.refuse(fmt.Errorf("node %s can no longer keep its share of the cluster's data (%s); see to its disk, and start it again", l.config.Name, fmt.Sprintf(format, arguments...)))
	}
}

func (l natsLog) Noticef(format string, arguments ...any) {
	l.log.Debug("nats-server", "said", fmt.Sprintf(format, arguments...))
}

func (natsLog) Debugf(string, ...any) {}
func (natsLog) Tracef(string, ...any) {}
