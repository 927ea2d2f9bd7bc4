package e2e

import (
	"bytes"
	"encoding/base64"
	"path/filepath"
	"strings"
	"testing"
)

// spellings returns a text as it is, and what base64 makes of it at each of the
// three places at which it can start.
func spellings(text string) []string {
	all := []string{text}
	for skip := range 3 {
		whole := text[skip:][:(len(text)-skip)/3*3]
		all = append(all, base64.StdEncoding.EncodeToString([]byte(whole)))
	}
	return all
}

func leaks(content []byte, secret string) bool {
	for _, spelling := range spellings(secret) {
		if bytes.Contains(content, []byte(spelling)) {
			return true
		}
	}
	return false
}

func TestTheSearchForLeaksSeesThroughBase64(t *testing.T) {
	for _, before := range []string{"", "1", "12"} {
		encoded := base64.StdEncoding.AppendEncode(nil, []byte(before+"a secret text."))
		if !leaks(encoded, "a secret text") || leaks(encoded, "another text") {
			t.Errorf("wrong about %s", encoded)
		}
	}
}

func TestNothingWrittenIsStoredOrLoggedInTheClear(t *testing.T) {
	t.Parallel()
	const (
		subject, body, content = "subject-marzipan", "body-quicksilver", "content-tamarind"
		file, folder, mailbox  = "filename-obsidian", "folder-periwinkle", "mailbox-labyrinth"
		keyword                = "keyword-harpsichord"
	)
	w := newWorld(t)
	attachment := writeFile(t, file, strings.Repeat(content+"\n", 50_000))
	small := w.alice.send(w.bob.address, "-s", subject, "-m", body, "--wait")
	big := w.alice.send(w.bob.address, "-s", subject, "-m", body, "-a", attachment, "--wait")
	w.bob.wantAttachment(big.ID, attachment)
	w.bob.ums("mv", small.ID, folder)
	w.bob.ums("flag", small.ID, keyword)
	w.bob.ums("new", "mailbox", mailbox)
	invite := only(t, decode[sending](t, w.bob.ums("invite", mailbox, w.alice.address, "--wait", "--json")))
	w.alice.ums("accept", invite.ID)
	w.alice.send(mailbox, "-s", subject, "-m", body, "--wait")
	w.bob.ums("close", mailbox, "--yes")
	w.alice.start("send", mailbox, "-s", subject, "-m", body, "--wait").exits(1)
	phone := w.bob.addPhone()
	wantContains(t, phone.ums("ls", folder), subject)

	// One message is left in a server's queue, and one in a device's outbox.
	w.b.stop()
	wantStatus(t, w.alice.send(w.bob.address, "-s", subject, "-m", body, "-a", attachment), "queued")
	w.a.stop()
	wantStatus(t, w.alice.send(w.bob.address, "-s", subject, "-m", body, "-a", attachment), "local")

	places := map[string][]byte{"the log of a": []byte(w.a.stderr.String()), "the log of b": []byte(w.b.stderr.String())}
	for _, dir := range []string{w.a.dir, w.b.dir, w.alice.dir, w.bob.dir, phone.dir} {
		for path := range filesIn(dir) {
			places[path] = append([]byte(path), readFile(t, path)...)
		}
	}
	if !leaks(places[filepath.Join(w.b.dir, "store.db")], "a.example") || !leaks(places["the log of b"], "user=bob") {
		t.Fatal("the search misses what a server does know")
	}
	for place, stored := range places {
		for _, secret := range []string{subject, body, content, file, folder, mailbox, keyword, w.alice.phrase, w.bob.phrase} {
			if leaks(stored, secret) {
				t.Errorf("%q is in %s", secret, place)
			}
		}
	}
}

func TestKeysAreForTheirOwnerOnly(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	keyFiles := []string{filepath.Join(w.a.dir, "umsd.key")}
	for _, d := range []*device{w.bob, w.bob.addPhone(), w.bob.recovered()} {
		keyFiles = append(keyFiles, filepath.Join(d.dir, "keyring"))
	}
	for _, path := range keyFiles {
		if info := filesIn(path)[path]; info == nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s is %v, want mode 0600", path, info)
		}
	}
}

func TestARevokedDeviceIsRefused(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.acquaint()
	phone := w.bob.addPhone()
	tail := phone.start("tail").ready()
	w.bob.ums("device", "revoke", "phone")
	later := w.alice.send(w.bob.address, "-m", "not for the phone", "--wait")
	if shown := tail.exits(1); shown != "" {
		t.Errorf("its open connection still brought %q", shown)
	}

	w.b.kill()
	w.b.serve()
	for _, command := range [][]string{{"sync"}, {"ls"}, {"read", later.ID}, {"device", "add"}, {"send", w.alice.address, "-m", "forged"}} {
		refused := phone.start(command...)
		refused.exits(1)
		wantContains(t, refused.stderr.String(), "revoked")
	}
	wantContains(t, w.bob.ums("read", later.ID), "not for the phone")
	if m := only(t, w.alice.ls()); m.Text != "hello" {
		t.Errorf("the revoked device sent %+v", m)
	}
}
