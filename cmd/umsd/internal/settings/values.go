package settings

import (
	"fmt"
	"log/slog"
	"strings"
	"time"

	"example.org/ums/gateways/relay/mtasts"
)

type logLevel struct{ level slog.Level }

func (l logLevel) Level() slog.Level { return l.level }

func (l *logLevel) UnmarshalText(text []byte) error {
	if l.level.UnmarshalText(text) != nil {
		return fmt.Errorf("%.40q is not a log level; write one of debug, info, warn and error", text)
	}
	return nil
}

// interval is the time between visits to other replicas. Visits renew leases of
// ten minutes at other servers, which sets the longest.
type interval struct{ length time.Duration }

func (i *interval) UnmarshalText(text []byte) (err error) {
	if i.length, err = time.ParseDuration(strings.TrimSpace(string(text))); err != nil || i.length < time.Second || i.length > 5*time.Minute {
		return fmt.Errorf("%.40q is not a time from a second to five minutes; write one like 30s or 2m", text)
	}
	return nil
}

type policyMode struct{ mode mtasts.Mode }

func (p *policyMode) UnmarshalText(text []byte) error {
	if p.mode = mtasts.Mode(strings.ToLower(strings.TrimSpace(string(text)))); !p.mode.Known() {
		return fmt.Errorf("%.40q is not a mode of MTA-STS; write one of enforce, testing and none", text)
	}
	return nil
}

// logFormat is the setting that says how the log is written.
type logFormat struct{ json bool }

func (f logFormat) JSON() bool { return f.json }

func (f *logFormat) UnmarshalText(text []byte) error {
	format := strings.ToLower(strings.TrimSpace(string(text)))
	if f.json = format == "json"; !f.json && format != "text" {
		return fmt.Errorf("%.40q is not a format of the log; write one of text and json", text)
	}
	return nil
}
