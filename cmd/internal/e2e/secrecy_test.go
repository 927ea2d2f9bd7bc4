package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
)

func TestNothingWrittenIsStoredOrLoggedInTheClear(t *testing.T) {
	t.Parallel()
	const (
		subject, body, content = "subject-marzipan", "body-quicksilver", "content-tamarind"
		file, folder, mailbox  = "filename-obsidian", "folder-periwinkle", "mailbox-labyrinth"
		keyword                = "keyword-harpsichord"
	)
	w := rig.NewWorld(t)
	attachment := rig.WriteFile(t, file, strings.Repeat(content+"\n", 50_000))
	small := w.Alice.Send(w.Bob.Address, "-s", subject, "-m", body, "--wait")
	big := w.Alice.Send(w.Bob.Address, "-s", subject, "-m", body, "-a", attachment, "--wait")
	w.Bob.WantAttachment(big.ID, attachment)
	w.Bob.Ums("mv", small.ID, folder)
	w.Bob.Ums("flag", small.ID, keyword)
	w.Bob.Ums("new", "mailbox", mailbox)
	invite := rig.Only(t, rig.Decode[rig.Sending](t, w.Bob.Ums("invite", mailbox, w.Alice.Address, "--wait", "--json")))
	w.Alice.Ums("accept", invite.ID)
	w.Alice.Send(mailbox, "-s", subject, "-m", body, "--wait")
	w.Bob.Ums("close", mailbox, "--yes")
	w.Alice.Start("send", mailbox, "-s", subject, "-m", body, "--wait").Exits(1)
	phone := w.Bob.AddPhone()
	rig.WantContains(t, phone.Ums("ls", folder), subject)

	// One message is left in a server's queue, and one in a device's outbox.
	w.B.Stop()
	wantStatus(t, w.Alice.Send(w.Bob.Address, "-s", subject, "-m", body, "-a", attachment), "queued")
	w.A.Stop()
	wantStatus(t, w.Alice.Send(w.Bob.Address, "-s", subject, "-m", body, "-a", attachment), "local")

	places := map[string][]byte{"the log of a": []byte(w.A.Stderr.String()), "the log of b": []byte(w.B.Stderr.String())}
	for _, dir := range []string{w.A.Dir, w.B.Dir, w.Alice.Dir, w.Bob.Dir, phone.Dir} {
		for path := range rig.FilesIn(dir) {
			places[path] = append([]byte(path), rig.ReadFile(t, path)...)
		}
	}
	if !rig.Leaks(places[filepath.Join(w.B.Dir, "store.db")], "a.example") || !rig.Leaks(places["the log of b"], "user=bob") {
		t.Fatal("the search misses what a server does know")
	}
	for place, stored := range places {
		for _, secret := range []string{subject, body, content, file, folder, mailbox, keyword, w.Alice.Phrase, w.Bob.Phrase} {
			if rig.Leaks(stored, secret) {
				t.Errorf("%q is in %s", secret, place)
			}
		}
	}
}

func TestKeysAreForTheirOwnerOnly(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	keyFiles := []string{filepath.Join(w.A.Dir, "umsd.key")}
	for _, d := range []*rig.Device{w.Bob, w.Bob.AddPhone(), w.Bob.Recovered()} {
		keyFiles = append(keyFiles, filepath.Join(d.Dir, "keyring"))
	}
	for _, path := range keyFiles {
		if info := rig.FilesIn(path)[path]; info == nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s is %v, want mode 0600", path, info)
		}
	}
}

func TestARevokedDeviceIsRefused(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	w.Acquaint()
	phone := w.Bob.AddPhone()
	tail := phone.Start("tail").Ready()
	w.Bob.Ums("device", "revoke", "phone")
	later := w.Alice.Send(w.Bob.Address, "-m", "not for the phone", "--wait")
	if shown := tail.Exits(1); shown != "" {
		t.Errorf("its open connection still brought %q", shown)
	}

	w.B.Kill()
	w.B.Serve()
	for _, command := range [][]string{{"sync"}, {"ls"}, {"read", later.ID}, {"device", "add"}, {"send", w.Alice.Address, "-m", "forged"}} {
		refused := phone.Start(command...)
		refused.Fails(1, "revoked")
	}
	rig.WantContains(t, w.Bob.Ums("read", later.ID), "not for the phone")
	if m := rig.Only(t, w.Alice.Ls()); m.Text != "hello" {
		t.Errorf("the revoked device sent %+v", m)
	}
}
