package hosted

import (
	"bytes"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/ta"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

// pair is a rig whose host has a follower, and the user bob at a peer.
type pair struct {
	*rig
	follower *follower
	peering  tatest.Peering
	bob      *uatest.Device
}

// newPair leaves the server's store alone, so that it can stand for the next leader's too.
func newPair(t *testing.T) *pair {
	t.Parallel()
	p := &pair{rig: &rig{t: t}, follower: &follower{dir: t.TempDir()}}
	p.server = tatest.Start(t, "a.example", func(c *ta.Config) { p.follower.from, c.Copies = c.Dir, filesOnly{p.follower} })
	far := tatest.Start(t, "b.example")
	p.peering, p.bob = tatest.Connect(p.server, far), uatest.Join(t, far, far.AddUser("bob"))
	p.password = p.add("alice")
	p.hostIn(p.follower.from, p.follower)
	return p
}

type filesOnly struct{ *follower }

func (f filesOnly) Database(string) kv.Log                  { return f }
func (filesOnly) Commit(_ *kv.Tx, local func() error) error { return local() }

func (p *pair) hostIn(dir string, copies kv.Copies) {
	host := New(Config{Dir: dir, Copies: copies, Operator: p.server, Dial: p.server.Dial, Log: slog.New(slog.NewTextHandler(p.t.Output(), nil))})
	p.t.Cleanup(func() { check.OK(p.t, host.Close()) })
	p.Host = host
}

// failOver goes on with only what the follower has.
func (p *pair) failOver() {
	p.follower.depose()
	check.OK(p.t, p.Close())
	p.hostIn(p.follower.dir, nil)
}

var largeMail = "From: alice@a.example\r\nMessage-ID: <1@a.example>\r\nDate: Fri, 1 Jan 2027 10:00:00 +0000\r\n\r\n" +
	strings.Repeat(strings.Repeat("x", 62)+"\r\n", tism.MaxSmall/32)

func (p *pair) sendLarge(login *ua.Login) (ua.Outgoing, error) {
	return login.Submit(p.t.Context(), ua.Submission{From: "alice@a.example", To: []string{"bob@b.example"}, Mail: strings.NewReader(largeMail)})
}

// strand leaves a large message waiting in alice's outbox.
func (p *pair) strand() tism.ID {
	p.peering.Cut()
	login := p.login(p.password)
	defer login.Close()
	sent := check.Must(p.sendLarge(login))(p.t)
	check.Eventually(p.t, "the follower knows that mail waits", func() bool { return p.follower.has("hosted/alice/waiting") })
	return sent.ID
}

func (p *pair) awaitLarge(id tism.ID) {
	check.Eventually(p.t, "the mail arrives", func() bool { return p.bob.Sync(p.t.Context()) == nil && count(p.bob.Agent, ua.Inbox) == 1 })
	check.Equal(p.t, "the mail is whole", strings.HasSuffix(p.bob.MustMail(id), largeMail), true)
}

func TestNumbersAreTheSameOnTheNextLeader(t *testing.T) {
	p := newPair(t)
	numbers := func(login *ua.Login) string {
		sent := check.Must(login.Folder(ua.Sent))(t)
		all := fmt.Sprint(sent.Validity, sent.Next)
		for _, c := range check.Must(login.Look(sent.ID, ua.Revision{}))(t).Copies {
			all += fmt.Sprint(" ", c.Number, c.Message)
		}
		return all
	}
	login, before := p.login(p.password), p.follower.keeps()
	for range 3 {
		check.Must(p.submit(login, "bob@b.example"))(t)
	}
	// A cache that was rebuilt would close the gap.
	(&uatest.Device{T: t, Ctx: t.Context(), Agent: login.Agent}).MustExpunge(ua.Sent, 1)
	want := numbers(login)
	check.Equal(t, "copies", count(login.Agent, ua.Sent), 2)
	check.Equal(t, "files copied for small mail", p.follower.keeps()-before, 0)
	p.failOver()
	check.Equal(t, "numbers", numbers(p.login(p.password)), want)
}

func TestALargeBodyInTheOutboxReachesTheNextLeader(t *testing.T) {
	p := newPair(t)
	id := p.strand()
	p.failOver()
	p.peering.Heal()
	p.login(p.password)
	p.awaitLarge(id)
}

func TestFilesLeaveTheFollowerWithTheirMail(t *testing.T) {
	p := newPair(t)
	id := p.strand()
	body := "hosted/alice/bodies/" + id.String()
	check.Equal(t, "the follower has the body", p.follower.has(body), true)
	p.peering.Heal()
	p.awaitLarge(id)
	p.login(p.password)
	check.Eventually(t, "both are gone", func() bool { return !p.follower.has(body) && !p.follower.has("hosted/alice/waiting") })
}

func TestMailThatALeaderNeverAnsweredGoesOnce(t *testing.T) {
	p := newPair(t)
	login := p.login(p.password)
	p.follower.deposeAt(func(rows kv.Rows) bool { return bytes.Contains(rows, []byte("attempts")) })
	_, err := p.sendLarge(login)
	check.Is(t, "the first try", err, wire.Unavailable)
	p.failOver()
	login = p.login(p.password)
	again := check.Must(p.sendLarge(login))(t)
	check.Equal(t, "messages in Sent", count(login.Agent, ua.Sent), 1)
	p.awaitLarge(again.Deliveries[0].Message)
}

func TestADeposedHostDefersLogins(t *testing.T) {
	p := newPair(t)
	p.follower.depose()
	check.Is(t, "a login", p.try("alice", p.password), wire.Unavailable)
}

func TestARemovedAccountLeavesTheFollower(t *testing.T) {
	p := newPair(t)
	p.strand()
	login := p.login(p.password)
	order := wire.RemovalOrder{Name: "alice", Created: tatest.Operate(p.server, wire.Appraise, "alice").Created, DropQueued: true}
	check.Eventually(t, "she is removed", func() bool {
		left, _ := wire.RemoveUser.Call(t.Context(), p.server, order)
		return left.Done
	})
	check.Equal(t, "her login is revoked", revoked(login), true)
	check.Equal(t, "the follower has her files", p.follower.has("hosted/alice"), false)
	p.password = p.add("alice")
	check.OK(t, p.try("alice", p.password))
	p.failOver()
	check.Equal(t, "mail of the next alice", count(p.login(p.password).Agent, ua.Sent), 0)
}

func TestAHandoverOnAFollowerSendsWaitingMail(t *testing.T) {
	p := newPair(t)
	p.add("carol")
	id := p.strand()
	tatest.Operate(p.server, wire.DisableUser, wire.Switch{Name: "alice", Disabled: true})
	p.awaitClosed()
	p.peering.Heal()
	cache := func() []byte {
		return check.Must(os.ReadFile(filepath.Join(p.follower.dir, "hosted/alice/cache.db")))(t)
	}
	before := cache()
	check.Must(p.recovered().HandOver(t.Context(), Handover{
		Dir: p.follower.dir, To: "carol", Progress: func(string, int64, int64) {},
		Failed: func(name string, why error) { t.Errorf("%s: %v", name, why) },
	}))(t)
	p.awaitLarge(id)
	check.Equal(t, "the follower's cache is untouched", bytes.Equal(cache(), before), true)
	check.Equal(t, "accounts with mail that waits", len(check.Must(Waiting(p.follower.dir))(t)), 0)
}
