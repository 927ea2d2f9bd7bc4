package mail

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"net/http"
	netmail "net/mail"
	"net/url"
	"regexp"
	"strings"
	"sync"
	"testing"

	"github.com/emersion/go-smtp"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

const devList = "dev@a.example"

// smarthost keeps what it is sent, by recipient. It has no user "gone", and can be
// made to put off all others.
type smarthost struct {
	address string
	mu      sync.Mutex // guards the rest
	mails   map[string][]string
	busy    bool
}

type smarthostSession struct {
	host *smarthost
	to   string
}

func startSmarthost(t *testing.T) *smarthost {
	h := &smarthost{address: rig.FreeAddress(t), mails: map[string][]string{}}
	server := smtp.NewServer(smtp.BackendFunc(func(*smtp.Conn) (smtp.Session, error) { return &smarthostSession{host: h}, nil }))
	listener := check.Must(net.Listen("tcp", h.address))(t)
	go server.Serve(listener) //nolint:errcheck // It ends with Close.
	t.Cleanup(func() { server.Close() })
	return h
}

func (h *smarthost) setBusy(busy bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.busy = busy
}

// with returns the mails for an address that have some text in them.
func (h *smarthost) with(to, text string) (found []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, mail := range h.mails[to] {
		if strings.Contains(mail, text) {
			found = append(found, mail)
		}
	}
	return found
}

func (h *smarthost) await(t *testing.T, to, text string) string {
	t.Helper()
	rig.Await(t, fmt.Sprintf("%s has mail with %q", to, text), func() bool { return len(h.with(to, text)) > 0 })
	return rig.Only(t, h.with(to, text))
}

func (*smarthostSession) Mail(string, *smtp.MailOptions) error { return nil }
func (*smarthostSession) Reset()                               {}
func (*smarthostSession) Logout() error                        { return nil }

func (s *smarthostSession) Rcpt(to string, _ *smtp.RcptOptions) error {
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	if s.to = to; s.host.busy {
		return &smtp.SMTPError{Code: 451, Message: "busy"}
	} else if strings.HasPrefix(to, "gone@") && len(s.host.mails[to]) == 2 {
		return &smtp.SMTPError{Code: 550, EnhancedCode: smtp.EnhancedCode{5, 1, 1}, Message: "no such user"}
	}
	return nil
}

func (s *smarthostSession) Data(r io.Reader) error {
	mail, err := io.ReadAll(r)
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	if err == nil {
		s.host.mails[s.to] = append(s.host.mails[s.to], string(mail))
	}
	return err
}

// listSite is a site at which alice runs the list dev.
type listSite struct {
	*site
	out   *smarthost
	web   string
	alice *rig.Device
}

func newListSite(t *testing.T, rules ...string) *listSite {
	t.Parallel()
	s := &listSite{site: newSite(t), out: startSmarthost(t), web: rig.FreeAddress(t)}
	s.start()
	s.alice = s.AddUser("alice")
	s.alice.Ums("new", "group", "dev")
	rig.WantContains(t, s.alice.Ums(append([]string{"list", "open", "dev"}, rules...)...), devList)
	return s
}

func (s *listSite) start() { s.open("--smarthost", s.out.address, "--web", s.web) }

// visit asks the web door for a link to the site, with a form for a POST.
func (s *listSite) visit(link string, form url.Values, status int) string {
	s.t.Helper()
	path, ours := strings.CutPrefix(link, "https://"+host+":"+portOf(s.web))
	check.Equal(s.t, link+" leads to the web door", ours, true)
	client := http.Client{Transport: &http.Transport{DisableKeepAlives: true, TLSClientConfig: &tls.Config{RootCAs: s.internet.Config().Roots, ServerName: host}}}
	method := map[bool]string{true: http.MethodGet, false: http.MethodPost}[form == nil]
	request := check.Must(http.NewRequestWithContext(s.t.Context(), method, "https://"+s.web+path, strings.NewReader(form.Encode())))(s.t)
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := client.Do(request)
	check.OK(s.t, err)
	defer response.Body.Close()
	check.Equal(s.t, "the status of "+path, response.StatusCode, status)
	return string(check.Must(io.ReadAll(response.Body))(s.t))
}

func (s *listSite) write(from, to, mail string) error {
	return dialSMTP(s.t, s.mx, from).post(mail, to)
}

func headerOf(t *testing.T, mail string) netmail.Header {
	return check.Must(netmail.ReadMessage(strings.NewReader(mail)))(t).Header
}

// subscribe has the owner add addresses, whose holders confirm by reply.
func (s *listSite) subscribe(addresses ...string) {
	s.t.Helper()
	s.alice.Ums(append([]string{"list", "add", "dev"}, addresses...)...)
	for _, address := range addresses {
		to := check.Must(headerOf(s.t, s.out.await(s.t, address, "Subject: Confirm")).AddressList("From"))(s.t)[0].Address
		check.OK(s.t, s.write(address, to, compose(address, to, "Re: Confirm", "yes")))
		s.out.await(s.t, address, "Subject: Welcome")
	}
}

func (s *listSite) states() map[string]string {
	states := map[string]string{}
	for _, each := range rig.Decode[struct{ Address, State string }](s.t, s.alice.Ums("list", "subscribers", "dev", "--json")) {
		states[each.Address] = each.State
	}
	return states
}

var httpsLink = regexp.MustCompile(`https://[^\s>]+`)

func TestAMailingListFromOpeningToClosing(t *testing.T) {
	const carol, gone = "carol@c.example", "gone@g.example"
	s := newListSite(t, "--open-to-all")
	bob := s.AddUser("bob")
	for _, shown := range []string{bob.Ums("accept", strings.TrimSpace(s.alice.Ums("invite", "dev"))), bob.Ums("info", "dev"), bob.Ums("targets")} {
		rig.WantContains(t, shown, "readable by")
	}
	page := "https://" + host + ":" + portOf(s.web) + "/lists/" + devList
	rig.WantContains(t, s.visit(page, nil, http.StatusOK), "<form")
	s.visit(page+"x", nil, http.StatusNotFound)
	s.visit(page, url.Values{"address": {"<b>@c.example"}}, http.StatusBadRequest)
	s.visit(page, url.Values{"address": {carol}}, http.StatusOK)
	confirm := httpsLink.FindString(strings.ReplaceAll(s.out.await(t, carol, "Subject: Confirm"), "=\r\n", ""))
	s.visit(confirm, nil, http.StatusOK)
	check.Equal(t, "after a GET", s.states()[carol], "unconfirmed")
	rig.WantContains(t, s.visit(confirm, url.Values{}, http.StatusOK), "is subscribed")
	s.subscribe(gone)

	bob.Send("dev", "-s", "Plans", "-m", "Noon?", "--wait")
	post := s.out.await(t, carol, "Subject: Plans")
	s.wantSigned(post)
	for _, field := range []string{"List-Unsubscribe:", "List-Unsubscribe-Post:"} {
		rig.WantContains(t, strings.ReplaceAll(headerOf(t, post).Get("DKIM-Signature"), " ", ""), field)
	}
	check.OK(t, s.write(carol, devList, "In-Reply-To: "+headerOf(t, post).Get("Message-ID")+"\r\n"+compose(carol, devList, "Re: Plans", "Yes.")))
	answer := bob.Ls("dev")[1]
	check.Equal(t, "the answer", fmt.Sprint(answer.From, answer.Verified), fmt.Sprint(carol, false))
	wantReply(t, s.write(stranger, devList, compose(stranger, devList, "Buy", "Now.")), 550)
	both := dialSMTP(t, s.mx, carol)
	check.OK(t, both.Mail(carol))
	check.OK(t, both.Rcpt(devList))
	wantReply(t, both.Rcpt(bob.Address), 452)

	bob.Ums("reply", answer.ID, "-m", "Good.", "--wait")
	rig.Await(t, "three bounces suspend", func() bool { return s.states()[gone] == "suspended" })
	leave := httpsLink.FindString(headerOf(t, s.out.await(t, carol, "Good.")).Get("List-Unsubscribe"))
	s.visit(leave, nil, http.StatusOK)
	check.Equal(t, "after a GET", s.states()[carol], "subscribed")
	s.visit(leave, url.Values{"List-Unsubscribe": {"One-Click"}}, http.StatusOK)
	check.Equal(t, "after one click", s.states()[carol], "")
	s.visit(leave, url.Values{}, http.StatusGone)

	rig.WantContains(t, s.Umsd("list", "ls"), devList)
	s.alice.Ums("list", "close", devList, "--yes")
	check.Equal(t, "bob is still warned", strings.Contains(bob.Ums("info", "dev"), "readable by"), false)
	wantReply(t, s.write(carol, devList, compose(carol, devList, "Late", "Hello?")), 550)
	s.alice.Ums("list", "open", "dev")
	s.Umsd("list", "rm", devList, "--yes")
	check.Equal(t, "the lists", s.Umsd("list", "ls"), "")
	s.WantClean()
}

func TestListMailSurvivesKills(t *testing.T) {
	readers := []string{"carol@c.example", "dave@c.example", "erin@e.example"}
	s := newListSite(t, "--moderated")
	s.subscribe(readers...)
	s.AwaitEmptyQueue()
	// SMTP repeats a message whose answer is lost, so none is answered before the last kill.
	s.out.setBusy(true)
	var subjects []string
	for i := range 3 {
		subjects = append(subjects, fmt.Sprint("posted ", i), fmt.Sprint("mailed ", i))
		check.OK(t, s.write(readers[0], devList, compose(readers[0], devList, subjects[2*i+1], filler("long", 150_000*i))))
		s.alice.Send("dev", "-s", subjects[2*i], "-m", "text", "--wait")
		s.Kill()
		s.start()
		s.alice.Ums("list", "approve", "dev", rig.Only(t, rig.Decode[rig.Message](t, s.alice.Ums("list", "held", "dev", "--json"))).ID)
		s.Kill()
		s.start()
	}
	s.out.setBusy(false)
	rig.Await(t, "all has left", func() bool {
		s.Umsd("queue", "retry")
		return len(s.out.with(readers[2], "Subject: mailed 2")) > 0 && s.Umsd("queue") == ""
	})
	s.Kill()
	s.start()
	s.alice.Send("dev", "-s", "last", "-m", "text", "--wait")
	for _, reader := range readers {
		s.out.await(t, reader, "Subject: last")
		for _, subject := range subjects {
			s.out.await(t, reader, "Subject: "+subject)
		}
	}
	check.Equal(t, "posts in the group", len(s.alice.Ls("dev")), len(subjects)+1)
	s.WantClean()
}

func TestAUserElsewhereSubscribesAndPosts(t *testing.T) {
	t.Parallel()
	a, b, mx := newSite(t), rig.NewServer(t, "b.example"), rig.FreeAddress(t)
	a.Umsd("peer", "add", b.Umsd("link"))
	b.Umsd("peer", "add", a.Umsd("link"))
	a.open("--smarthost", mx)
	b.Serve("--mx", mx, "--smarthost", a.mx)
	alice, bob := a.AddUser("alice"), b.AddUser("bob")
	alice.Ums("new", "group", "dev")
	alice.Ums("list", "open", "dev", "--open-to-all")
	nth := func(n int) rig.Message {
		rig.Await(t, fmt.Sprint("bob has mail number ", n), func() bool { return len(bob.Ls()) >= n })
		return bob.Ls()[n-1]
	}
	bob.Send("dev+subscribe@a.example", "-m", "join", "--wait")
	bob.Ums("reply", nth(1).ID, "-m", "yes", "--wait")
	check.Equal(t, "his second mail", nth(2).Subject, "Welcome to "+devList)
	alice.Send("dev", "-s", "Plans", "-m", "Noon?", "--wait")
	bob.Ums("reply", nth(3).ID, "-m", "Yes.", "--wait")
	answer := alice.Ls("dev")[1]
	check.Equal(t, "his post", answer.From+" "+answer.Subject, bob.Address+" Re: Plans")
}
