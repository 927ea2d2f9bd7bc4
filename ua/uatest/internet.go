package uatest

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/office"
)

// MaxInternetMail is the largest mail that an [Internet] carries.
const MaxInternetMail = 1 << 20

// Internet is a server's post office, and all that it has sent by SMTP. It
// refuses whatever is for "nobody".
type Internet struct {
	*office.Office
	mu   sync.Mutex // guards sent
	sent map[string][]string
}

// OpenInternet restarts a server with a relay.
func OpenInternet(t *testing.T, server *tatest.Server) *Internet {
	i := &Internet{Office: check.Must(office.Open(t.Context(), server, t.TempDir()))(t), sent: map[string][]string{}}
	server.Prepare(func(a *ta.Agent) { a.SetRelay(i.Relay(i), MaxInternetMail, false) })
	return i
}

// Carry takes the place of an SMTP client.
func (i *Internet) Carry(_ context.Context, m office.Outgoing) (results []error) {
	mail, err := io.ReadAll(m.Open())
	i.mu.Lock()
	defer i.mu.Unlock()
	for _, to := range m.To {
		if results = append(results, err); strings.HasPrefix(to, "nobody@") {
			results[len(results)-1] = &wire.Error{Kind: wire.NotFound, Message: "550 5.1.1 no such user", Status: "5.1.1"}
		} else {
			i.sent[to] = append(i.sent[to], fmt.Sprintf("<%s>\n%s", m.From, mail))
		}
	}
	return results
}

// Carried checks whom mail has gone to so far, and returns the first one's last.
func (i *Internet) Carried(t *testing.T, want ...string) string {
	t.Helper()
	i.mu.Lock()
	defer i.mu.Unlock()
	var got []string
	for to, all := range i.sent {
		got = append(got, slices.Repeat([]string{to}, len(all))...)
	}
	if slices.Sort(got); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
		t.Fatalf("internet mail went to %q, want %q", got, want)
	}
	if len(want) == 0 {
		return ""
	}
	return i.sent[want[0]][len(i.sent[want[0]])-1]
}

// Bring delivers mail from carol@c.example to a user.
func (i *Internet) Bring(t *testing.T, to, mail string, junk bool) tism.ID {
	t.Helper()
	addressee := check.Must(i.Find(t.Context(), to, 0))(t)
	return check.Must(i.Deliver(t.Context(), office.Incoming{From: "carol@c.example", To: []office.Addressee{addressee}, Junk: junk, Mail: strings.NewReader(mail)}))(t)
}
