// Package cockpit gives the operator's view in a browser what it needs of a running
// server, and has the commands that turn it on and off.
package cockpit

import (
	"context"
	"log/slog"
	"path/filepath"
	"time"

	"example.org/ums/cmd/umsd/internal/doctor"
	"example.org/ums/gateways/web"
	"example.org/ums/gateways/web/operator"
	"example.org/ums/gateways/web/operator/history"
	"example.org/ums/ta"
	"example.org/ums/ta/backup"
	"example.org/ums/ta/journal"
	"example.org/ums/ta/wire"
)

// Server is a running one.
type Server struct {
	Agent *ta.Agent
	Dir   string
	Site  wire.Site
	Log   *slog.Logger
	// Condition may leave out the backup.
	Condition func() operator.Condition
	// Patient describes it to the doctor.
	Patient func(context.Context) (doctor.Patient, error)
	// InternetMail counts what the MX has taken since the program started.
	InternetMail func() int64
}

// Cockpit is the view, and the history of its charts. Keep Run going.
type Cockpit struct {
	*operator.Server
	*history.Book
}

// New is called before any of the server's gateways serves.
func New(s Server) *Cockpit {
	earlier := s.InternetMail() // A node of a cluster may have led before.
	book := history.Open(filepath.Join(s.Dir, history.File), func(ctx context.Context) (history.Reading, error) {
		reading, err := s.read(ctx)
		reading.Received += s.InternetMail() - earlier
		return reading, err
	}, s.Log)
	return &Cockpit{operator.New(operator.Config{
		Agent: s.Agent.Console(), Domain: s.Agent.Link().Domain, Dir: s.Dir, Site: s.Site, Sessions: filepath.Join(s.Dir, web.Dir, "operator"),
		History: book, Condition: s.condition, Examine: s.examine, Log: s.Log,
	}), book}
}

func (s Server) read(ctx context.Context) (r history.Reading, _ error) {
	vitals, err := s.Agent.Vitals()
	if err != nil {
		return r, err
	}
	for _, count := range vitals.Messages {
		switch count.Step {
		case journal.Accepted:
			r.Sent = int64(count.Sealed + count.Internet)
		case journal.Received:
			r.Received = int64(count.Sealed)
		}
	}
	report, err := wire.Report.Call(ctx, s.Agent.Console(), wire.Nothing{})
	r.Stored = report.Used
	return r, err
}

func (s Server) condition() operator.Condition {
	c := s.Condition()
	c.BackedUp, _ = backup.Last(s.Dir) // A time that cannot be read counts as none, and the doctor says why.
	c.Overdue = time.Since(c.BackedUp) >= doctor.BackupWarning
	return c
}

func (s Server) examine(ctx context.Context) (all []operator.Finding, _ error) {
	patient, err := s.Patient(ctx)
	if err != nil {
		return nil, err
	}
	for _, f := range doctor.Examine(ctx, patient) {
		all = append(all, operator.Finding{Area: string(f.Area), Check: f.Check, Verdict: string(f.Verdict), Detail: f.Detail, Mend: f.Mend})
	}
	return all, ctx.Err()
}
