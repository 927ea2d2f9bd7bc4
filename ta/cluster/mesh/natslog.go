package mesh

import (
	"fmt"
	"strings"
)

// natsLog hears what nats-server would print.
type natsLog struct {
	*Mesh
	fatal chan error // holds the first reason why nats-server could not start
}

func newNATSLog(m *Mesh) natsLog { return natsLog{m, make(chan error, 1)} }

func (l natsLog) Fatalf(format string, arguments ...any) {
	if strings.HasPrefix(format, "Error listening on port") { // see noPort
		return
	}
	select {
	case l.fatal <- fmt.Errorf(format, arguments...):
	default:
	}
}

func (l natsLog) Errorf(format string, arguments ...any) { l.Noticef(format, arguments...) }
func (l natsLog) Warnf(format string, arguments ...any)  { l.Noticef(format, arguments...) }

func (l natsLog) Noticef(format string, arguments ...any) {
	l.log.Debug("nats-server", "said", fmt.Sprintf(format, arguments...))
}

func (natsLog) Debugf(string, ...any) {}
func (natsLog) Tracef(string, ...any) {}
