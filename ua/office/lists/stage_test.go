package lists_test

import (
	"context"
	"fmt"
	"io"
	"net/mail"
	"slices"
	"strings"
	"sync"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/office"
	"example.org/ums/ua/uatest"
)

const (
	dev         = "dev@a.example"
	carol, dave = "carol@c.example", "dave@d.example"
	maxSize     = 400_000
)

// sent is one message as another mail server would have got it.
type sent struct {
	mail.Header
	returnPath, whole string
}

// stage is a world in which alice owns the group dev, and bob is in it.
type stage struct {
	*uatest.World
	t      *testing.T
	office *office.Office

	mu      sync.Mutex // guards the rest
	sent    map[string][]sent
	refusal error
}

func newStage(t *testing.T) *stage { return stageIn(t, uatest.NewWorld(t), ua.TargetOptions{}) }

func stageIn(t *testing.T, world *uatest.World, group ua.TargetOptions) *stage {
	s := &stage{World: world, t: t, sent: map[string][]sent{}}
	s.office = check.Must(office.Open(t.Context(), s.A, t.TempDir()))(t)
	s.office.Lists.Site = "https://a.example"
	s.office.Lists.MaxSize.Store(maxSize)
	s.A.Prepare(func(a *ta.Agent) { a.SetRelay(s.office.Relay(s), maxSize, false) })
	var running sync.WaitGroup
	running.Go(func() { s.office.Lists.Run(t.Context(), s.A.Agent().ListNews()) })
	t.Cleanup(running.Wait)
	check.Must(s.Alice.NewTarget(target.Group, "dev", group))(t)
	s.Alice.MustSync()
	check.Must(s.Bob.Accept(t.Context(), check.Must(s.Alice.Invite(t.Context(), "dev", target.Rights{}))(t), ""))(t)
	s.Bob.MustSync()
	s.Alice.MustSync()
	return s
}

// listed is newStage with the list open, and some subscribers on it.
func listed(t *testing.T, rules wire.ListRules, subscribers ...string) *stage {
	s := newStage(t)
	s.open(rules)
	s.subscribe(subscribers...)
	return s
}

func (s *stage) open(rules wire.ListRules) {
	s.t.Helper()
	check.Must(s.Alice.OpenList(s.t.Context(), "dev", dev, rules))(s.t)
}

func (s *stage) Carry(_ context.Context, m office.Outgoing) []error {
	whole, err := io.ReadAll(m.Open())
	if err != nil {
		return []error{err}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.refusal != nil && m.To[0] == carol {
		return []error{s.refusal}
	}
	parsed := check.Sure(mail.ReadMessage(strings.NewReader(string(whole))))
	s.sent[m.To[0]] = append(s.sent[m.To[0]], sent{parsed.Header, m.From, string(whole)})
	return []error{nil}
}

func (s *stage) refuseCarol(why error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.refusal = why
}

// worked waits until all that is to be sent is in the queue, or has left it.
func (s *stage) worked() {
	s.t.Helper()
	check.Eventually(s.t, "the lists have no work", func() bool { return tatest.Operate(s.A, wire.ListWork, "").Task.Errand == "" })
}

// settle waits until it has left.
func (s *stage) settle() {
	s.t.Helper()
	s.worked()
	check.Eventually(s.t, "the queue has no mail", func() bool {
		return !slices.ContainsFunc(tatest.Operate(s.A, wire.Queue, nil), func(w wire.Waiting) bool { return w.Internet })
	})
	s.worked()
}

// take returns what an address has been sent since the last call, which must have
// these subjects in some order.
func (s *stage) take(to string, subjects ...string) []sent {
	s.t.Helper()
	s.settle()
	s.mu.Lock()
	defer s.mu.Unlock()
	all := s.sent[to]
	delete(s.sent, to)
	var got []string
	for _, m := range all {
		got = append(got, m.Get("Subject"))
	}
	check.Equal(s.t, "the mail to "+to, sorted(got), sorted(subjects))
	return all
}

const request, welcome = "Confirm your subscription to " + dev, "Welcome to " + dev

// confirmation returns where the request that an address has been sent is answered.
func (s *stage) confirmation(to string) string {
	s.t.Helper()
	return check.Must(mail.ParseAddress(s.take(to, request)[0].Get("From")))(s.t).Address
}

func (s *stage) subscribe(addresses ...string) {
	s.t.Helper()
	for _, address := range addresses {
		check.Must(s.Alice.AddSubscriber(s.t.Context(), dev, address))(s.t)
		check.OK(s.t, s.write(address, s.confirmation(address), "Re: yes"))
		s.take(address, welcome)
	}
}

func letterOf(from, subject string, fields ...string) string {
	id := strings.ReplaceAll(subject, " ", ".")
	return fmt.Sprintf("%sFrom: %s\r\nSubject: %s\r\nMessage-ID: <%s@client.example>\r\n\r\nText.\r\n", strings.Join(append(fields, ""), "\r\n"), from, subject, id)
}

// write brings in mail that has passed the MX's checks.
func (s *stage) write(from, to, subject string, fields ...string) error {
	return s.bring(to, office.Incoming{From: from, Vouched: true}, letterOf(from, subject, fields...))
}

func (s *stage) bring(to string, envelope office.Incoming, text string) error {
	addressee, err := s.office.Find(s.t.Context(), to, 0)
	if err == nil {
		envelope.To, envelope.Mail = []office.Addressee{addressee}, strings.NewReader(text)
		_, err = s.office.Deliver(s.t.Context(), envelope)
	}
	return err
}

func (s *stage) carol() wire.Subscriber {
	s.t.Helper()
	for _, found := range check.Must(s.Alice.Subscribers(s.t.Context(), dev))(s.t) {
		if found.Address == carol {
			return found
		}
	}
	return wire.Subscriber{}
}

// has requires a user's folder to come to have these subjects, in some order.
func has(t *testing.T, d *uatest.Device, folder ua.Folder, subjects ...string) map[string]ua.Message {
	t.Helper()
	check.Eventually(t, fmt.Sprintf("%s has %q", folder, subjects), func() bool { d.MustSync(); return len(d.MustList(folder)) >= len(subjects) })
	found := map[string]ua.Message{}
	var got []string
	for _, m := range d.MustList(folder) {
		found[m.Subject], got = m, append(got, m.Subject)
	}
	check.Equal(t, "what "+d.Addr()+" has in "+string(folder), sorted(got), sorted(subjects))
	return found
}

func sorted(texts []string) string { return fmt.Sprintf("%q", slices.Sorted(slices.Values(texts))) }

func messageID(id tism.ID) string { return "<" + id.String() + "@ums.invalid>" }
