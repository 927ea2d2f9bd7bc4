package backup_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/ta"
	"example.org/ums/ta/backup"
	"example.org/ums/ta/datadir"
	"example.org/ums/ta/store"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/hosted"
	"example.org/ums/ua/uatest"
)

// meddler acts between the agent's making of a batch and the copying of its bodies.
type meddler struct {
	wire.Caller
	after map[int]func()
}

func (m meddler) Request(ctx context.Context, op string, body []byte) ([]byte, error) {
	reply, err := m.Caller.Request(ctx, op, body)
	var request wire.DumpRequest
	if codec.Decode(body, &request) == nil && request.Offset == 0 && m.after[request.Batch] != nil {
		m.after[request.Batch]()
	}
	return reply, err
}

// taken is a backup of a server.
type taken struct {
	t        *testing.T
	server   *tatest.Server
	data     bytes.Buffer
	warnings []error
}

func take(t *testing.T, s *tatest.Server, after map[int]func()) *taken {
	b := &taken{t: t, server: s}
	check.OK(t, backup.Write(t.Context(), &b.data, backup.Job{
		Manifest: backup.Manifest{Domain: s.Config.Domain, Taken: s.Now(), Waiting: check.Must(hosted.Waiting(s.Config.Dir))(t)},
		Dir:      s.Config.Dir, Keys: check.Must(datadir.BackupKeys(s.Config.Dir))(t), Agent: meddler{s, after},
		Warn: func(err error) { b.warnings = append(b.warnings, err) },
	}))
	return b
}

func (b *taken) restoreInto(dir string) (found wire.Findings) {
	r := check.Must(backup.NewReader(b.t.Context(), bytes.NewReader(b.data.Bytes()), b.server.Phrase))(b.t)
	check.OK(b.t, r.Restore(dir, func(staged string) (err error) {
		_, found, err = ta.Rewind(b.t.Context(), staged, r.Manifest)
		return err
	}))
	return found
}

// putBack has the server go on from the backup.
func (b *taken) putBack() {
	b.server.Stop()
	b.server.Config.Dir = filepath.Join(filepath.Dir(b.server.Config.Dir), fmt.Sprint("after-", filepath.Base(b.server.Config.Dir)))
	check.Equal(b.t, "damage", strings.Join(b.restoreInto(b.server.Config.Dir).Damage, "; "), "")
	b.server.Restart()
}

func sendLarge(from, to *uatest.Device) (tism.ID, []byte) {
	raw := uatest.Noise(300_000)
	return from.Delivered(from.SendRaw(from.Ctx, []string{to.Addr()}, bytes.NewReader(raw))), raw
}

func awaitMessage(t *testing.T, d *uatest.Device, id tism.ID) {
	check.Eventually(t, "the message is back", func() bool {
		d.MustSync()
		return check.Err(d.Message(id)) == nil
	})
}

func TestBodiesThatComeAndGoDuringABackup(t *testing.T) {
	w := uatest.NewWorld(t)
	first, _ := sendLarge(w.Alice, w.Bob)
	var second, third tism.ID
	var raw []byte
	replace := func(old tism.ID) (fresh tism.ID) {
		fresh, raw = sendLarge(w.Alice, w.Bob)
		w.Bob.MustSync()
		w.Bob.OK(w.Bob.Remove(old))
		check.Eventually(t, "the body is deleted", func() bool {
			w.Bob.MustSync()
			return !store.BodiesIn(w.B.Config.Dir).Has(old)
		})
		return fresh
	}
	b := take(t, w.B, map[int]func(){1: func() { second = replace(first) }, 2: func() { third = replace(second) }})
	check.OK(t, errors.Join(b.warnings...))
	w.A.Stop()
	b.putBack()
	check.Equal(t, "files of bodies", len(check.Sure(os.ReadDir(string(store.BodiesIn(w.B.Config.Dir))))), 1)
	check.Equal(t, "the last body", bytes.Equal(w.Bob.Recovered().MustBody(third), raw), true)
}

func TestALostBodyIsReportedAndStopsNoBackup(t *testing.T) {
	w := uatest.NewWorld(t)
	id, _ := sendLarge(w.Alice, w.Bob)
	path, aside := filepath.Join(string(store.BodiesIn(w.B.Config.Dir)), id.String()), filepath.Join(t.TempDir(), "body")
	check.OK(t, os.Rename(path, aside))
	b := take(t, w.B, nil)
	check.OK(t, os.Rename(aside, path))
	check.Equal(t, "warned", strings.Contains(fmt.Sprint(b.warnings), "missing from the server, 1 in all"), true)
	check.Equal(t, "faults after a restore", b.restoreInto(t.TempDir()).Faults, 1)
}

func TestABodyThatCannotBeReadIsReportedAndStopsNoBackup(t *testing.T) {
	w := uatest.NewWorld(t)
	id, _ := sendLarge(w.Alice, w.Bob)
	good, raw := sendLarge(w.Alice, w.Bob)
	path, aside := filepath.Join(string(store.BodiesIn(w.B.Config.Dir)), id.String()), filepath.Join(t.TempDir(), "body")
	// A directory opens and has a size, and every read of it fails.
	check.OK(t, errors.Join(os.Rename(path, aside), os.MkdirAll(filepath.Join(path, "within"), 0o700)))
	b := take(t, w.B, nil)
	check.OK(t, errors.Join(os.RemoveAll(path), os.Rename(aside, path)))
	check.Is(t, "the warning", errors.Join(b.warnings...), backup.ErrFlawed)
	dir := t.TempDir()
	check.Equal(t, "faults after a restore", b.restoreInto(dir).Faults, 1)
	check.Equal(t, "the other body", len(check.Sure(os.ReadFile(filepath.Join(string(store.BodiesIn(dir)), good.String())))) > len(raw), true)
}

func TestMailThatWaitsInAHostedAccountIsSentAfterARestore(t *testing.T) {
	w := uatest.NewWorld(t)
	password := check.Must(hosted.Add(t.Context(), w.A, w.A.Config.Dir, wire.AddUserRequest{Name: "carol"}))(t)
	// session lasts until the account has mail that waits, or until it has none.
	session := func(waiting int, use func(*ua.Login)) {
		host := hosted.New(hosted.Config{Dir: w.A.Config.Dir, Operator: w.A, Dial: w.A.Dial, Clock: w.A.Now})
		defer host.Close()
		login := check.Must(host.Login(t.Context(), "carol", string(password)))(t)
		defer login.Close()
		use(login)
		check.Eventually(t, fmt.Sprint(waiting, " accounts have mail that waits"), func() bool {
			return len(check.Must(hosted.Waiting(w.A.Config.Dir))(t)) == waiting
		})
	}
	w.Peering.Cut()
	var sent []tism.ID
	long := strings.Repeat("a line of text\r\n", 20_000)
	session(1, func(login *ua.Login) {
		for _, mail := range []string{"Subject: Small\r\n\r\nhello\r\n", "Subject: Large\r\n\r\n" + long} {
			from := "carol@" + string(w.A.Config.Domain)
			submission := ua.Submission{From: from, To: []string{w.Bob.Addr()}, Mail: strings.NewReader("From: " + from + "\r\n" + mail)}
			sent = append(sent, check.Must(login.Submit(t.Context(), submission))(t).ID)
		}
		// The store then has no copy of it.
		check.OK(t, errors.Join(login.Remove(sent[1]), login.Sync(t.Context())))
	})
	b := take(t, w.A, nil)
	w.Peering.Heal()

	// The second time, it has arrived already.
	for range 2 {
		b.putBack()
		session(0, func(*ua.Login) {})
		check.Eventually(t, "the queue is empty", func() bool { return len(tatest.Operate(w.A, wire.Queue, nil)) == 0 })
		for _, id := range sent {
			awaitMessage(t, w.Bob, id)
		}
		check.Equal(t, "the large body", bytes.HasSuffix(w.Bob.MustBody(sent[1]), []byte(long)), true)
		check.Equal(t, "messages in his inbox", len(w.Bob.MustList(ua.Inbox)), 2)
	}
}

func TestANewerKeyFileIsRefused(t *testing.T) {
	dir := t.TempDir()
	check.OK(t, os.WriteFile(filepath.Join(dir, "umsd.key"), codec.Encode(map[int]int{0: 2, 99: 1}), 0o600))
	err := check.Err(ta.Open(ta.Config{Dir: dir}))
	check.Equal(t, "the error", fmt.Sprint(err), filepath.Join(dir, "umsd.key")+" has format 2 and this umsd reads format 1; use the newer umsd")
}

func TestPeersSendAgainWhatNoDeviceHadSynced(t *testing.T) {
	w := uatest.NewWorld(t)
	w.Alice.Deliver("Before", w.Bob.Addr())
	b := take(t, w.B, nil)
	deleted := w.Alice.Deliver("Deleted", w.Bob.Addr())
	orders := w.Bob.NewMailbox("orders", ua.TargetOptions{}, target.Rights{})
	w.Bob.MustSync()
	w.Bob.OK(w.Bob.Remove(deleted))
	w.Bob.MustSync()
	unsynced, order := w.Alice.Deliver("Unsynced", w.Bob.Addr()), w.Alice.Deliver("Order", orders.Link())
	large, raw := sendLarge(w.Alice, w.Bob)

	// The second time, what was sent again is lost too.
	for range 2 {
		b.putBack()
		check.Eventually(t, "only the post to the new mailbox waits", func() bool {
			queue := tatest.Operate(w.A, wire.Queue, nil)
			return len(queue) == 1 && queue[0].TISM == order && queue[0].Reason != nil && store.BodiesIn(w.B.Config.Dir).Has(large)
		})
	}
	for _, id := range []tism.ID{unsynced, large, order} {
		awaitMessage(t, w.Bob, id)
	}
	again := w.Bob.Recovered()
	check.Equal(t, "the body", bytes.Equal(again.MustBody(large), raw), true)
	check.Equal(t, "what was deleted stays so", check.Err(again.Message(deleted)) != nil, true)
	again.OK(again.Remove(large))
	again.Has(ua.All, "Before", "Unsynced", "Order")
	w.Alice.Has(ua.Inbox)
}

func TestADeviceSendsAgainWhatItSentToAColleague(t *testing.T) {
	w := uatest.NewWorld(t)
	carol := uatest.Join(t, w.B, w.B.AddUser("carol"))
	carol.Deliver("Before", w.Bob.Addr())
	b := take(t, w.B, nil)
	carol.Deliver("Since", w.Bob.Addr())
	large, raw := sendLarge(carol, w.Bob)
	b.putBack()
	carol.MustSync()
	w.Bob.MustSync()
	check.Equal(t, "the body", bytes.Equal(w.Bob.MustBody(large), raw), true)
	w.Bob.OK(w.Bob.Remove(large))
	w.Bob.Has(ua.All, "Before", "Since")
	carol.Has(ua.Inbox)
}
