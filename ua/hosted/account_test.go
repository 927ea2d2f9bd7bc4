package hosted

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta"
	"example.org/ums/ta/store"
	"example.org/ums/ta/tatest"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
)

func TestNothingOnTheServerOpensAnAccount(t *testing.T) {
	r := newRig(t)
	login := r.login(r.password)
	check.Sure(r.submit(login, "alice@a.example"))
	check.Eventually(t, "it arrives", func() bool { return count(login.Agent, ua.Inbox) == 1 })
	login.Close()
	r.awaitClosed()

	own, derived := r.recovered().secrets, r.password.Secret()
	voice := own.Account.Voice()
	hidden := [][]byte{own.Account[:], own.Device[:], voice[:], derived[:], []byte(r.password), r.server.Phrase[:], []byte("a secret")}
	err := filepath.WalkDir(r.server.Config.Dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data := check.Sure(os.ReadFile(path))
			for i, secret := range hidden {
				if bytes.Contains(data, secret) {
					t.Errorf("%s has secret number %d", path, i)
				}
			}
		}
		return err
	})
	check.Equal(t, "reading the server's files", err, nil)
}

func TestASealIsBoundToItsAccount(t *testing.T) {
	r := newRig(t)
	r.add("bob")
	hers := tatest.Operate(r.server, wire.Hosted, "alice").Passwords[0]
	tatest.Operate(r.server, wire.SetPassword, wire.PasswordRequest{Name: "bob", Password: hers})
	check.Equal(t, "logging in by a seal that was moved", r.try("bob", r.password), ua.ErrLogin)
}

func TestTheEscrowCanHandAnAccountOver(t *testing.T) {
	r := newRig(t)
	_, err := Recover(t.Context(), r.server, "alice", keys.NewPhrase())
	check.Equal(t, "another phrase", err, ErrPhrase)
	_, err = Recover(t.Context(), r.server, "bob", r.server.Phrase)
	check.Equal(t, "another name", errors.Is(err, wire.NotFound), true)

	var kept escrow
	plain := check.Sure(wire.RecoveryKey(r.server.Phrase).Open(escrowSeal, tatest.Operate(r.server, wire.Hosted, "alice").Escrow, []byte("alice")))
	check.Equal(t, "decoding", codec.Decode(plain, &kept), nil)
	laptop := check.Sure(ua.Recover(t.Context(), t.TempDir(), r.server.Agent().Link(), "alice", kept.Phrase, ua.Options{}))
	defer laptop.Close()
	login := r.login(r.password)
	defer login.Close()
	check.Sure(r.submit(login, "alice@a.example"))
	check.Equal(t, "syncing", laptop.Sync(t.Context()), nil)
	check.Equal(t, "what her own device has in Sent", count(laptop, ua.Sent), 1)
}

func TestAnAccountThatABackupLacksCanBeMadeAgain(t *testing.T) {
	r := newRig(t)
	path := filepath.Join(r.server.Config.Dir, store.File)
	r.server.Stop()
	backup := check.Sure(os.ReadFile(path))
	r.server.Restart()
	check.Equal(t, "logging in", r.try("bob", r.add("bob")), nil)
	r.awaitClosed()

	r.server.Stop()
	check.Equal(t, "putting the store back", os.WriteFile(path, backup, 0o600), nil)
	console := check.Sure(ta.OpenConsole(t.Context(), r.server.Config))
	password := check.Sure(Add(t.Context(), console, r.server.Config.Dir, wire.AddUserRequest{Name: "bob"}))
	check.Equal(t, "closing the console", console.Close(), nil)
	r.server.Restart()
	check.Equal(t, "logging in to the new account, and the old one", errors.Join(r.try("bob", password), r.try("alice", r.password)), nil)
}

// willing is a relay that takes everything.
type willing struct{}

func (willing) Send(_ context.Context, c wire.Consignment) []error {
	return make([]error, len(c.Items))
}

func TestUnsealWorksBesideALogin(t *testing.T) {
	r := newRig(t)
	r.server.Prepare(func(a *ta.Agent) { a.SetRelay(willing{}, 1<<20, false) })
	far := tatest.Start(t, "b.example")
	tatest.Connect(r.server, far)
	join(t, far, "bob")
	login := r.login(r.password)
	defer login.Close()
	check.Sure(login.Await(t.Context(), check.Sure(r.submit(login, "bob@b.example"))))

	tatest.Operate(r.server, wire.RemovePeer, "b.example")
	sent, _ := r.submit(login, "bob@b.example")
	check.Equal(t, "it goes unsealed while the rule holds", len(sent.Deliveries) > 0 && sent.Deliveries[0].Internet, false)

	console := check.Sure(ta.OpenConsole(t.Context(), r.server.Config))
	scratch := t.TempDir()
	account := check.Sure(Recover(t.Context(), console, "alice", r.server.Phrase))
	check.Equal(t, "unsealing", errors.Join(account.Act(t.Context(), scratch, console.Dial, func(a *ua.Agent) error { return a.Unseal("bob@b.example") }), console.Close()), nil)
	check.Equal(t, "files left behind", len(check.Sure(os.ReadDir(scratch))), 0)
	login.Refresh(t.Context())
	check.Equal(t, "it goes unsealed afterwards", check.Sure(r.submit(login, "bob@b.example")).Deliveries[0].Internet, true)
}
