package backup

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestDevicesMirrorsAndPeersPutBackWhatABackupLacks(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	w.Acquaint()
	alice, bob, phone := w.Alice, w.Bob, w.Alice.AddPhone()
	alice.Ums("new", "room", "ops", "--mirror", "b.example", "--quorum", "1")
	bob.Ums("accept", strings.TrimSpace(alice.Ums("invite", "ops")))
	alice.Send("ops", "-m", "early post", "--wait")
	early := rig.RandomFile(t, "early.bin", rig.Large)
	before := bob.Send(alice.Address, "-s", "before", "-m", "see the file", "-a", early, "--wait")
	link := w.A.Umsd("user", "add", "dave")
	file := backUp(w.A)

	// Only Alice's device can give this back, since Bob deletes his copy.
	late := rig.RandomFile(t, "late.bin", rig.Large)
	synced := bob.Send(alice.Address, "-s", "synced", "-m", "see the file", "-a", late, "--wait")
	alice.Ums("sync", "--bodies")
	bob.Ums("rm", synced.ID, "--yes")
	bob.Ums("sync")
	alice.Ums("device", "revoke", "phone", "--yes")
	alice.Another("dave").Ums("join", link)
	// No device of hers sees these.
	bob.Send(alice.Address, "-s", "unsynced", "-m", "hello", "--wait")
	w.A.Kill()
	bob.Send("ops", "-m", "only the mirror has this", "--wait")

	rig.WantContains(t, putBack(w.A, file), "Run `umsd user add` again for: dave.")
	w.A.Serve()
	stranger := alice.Another("stranger").Start("join", link)
	stranger.Fails(1, "expired")
	alice.Ums("sync")
	revoked := phone.Start("sync")
	revoked.Fails(1, "revoked")
	rig.Await(t, "the peer and the mirror have given back theirs", func() bool {
		return len(alice.Ls("ops")) == 2 && slices.Contains(subjects(alice.Ls()), "unsynced")
	})

	// With no other copy in reach, all must come from the restored server.
	w.B.Stop()
	again := alice.Recovered()
	check.Same(t, "the inbox", subjects(again.Ls()), []string{"hello", "before", "synced", "unsynced"})
	check.Equal(t, "the last post", strings.TrimSpace(again.Ls("ops")[1].Text), "only the mirror has this")
	again.WantAttachment(before.ID, early)
	again.WantAttachment(synced.ID, late)
	w.A.WantClean()
	w.B.WantClean()
}

func TestHostedAccountsNeverSeeANumberTwice(t *testing.T) {
	t.Parallel()
	w := rig.NewWorld(t)
	imapAt, nntpAt, ircAt := rig.FreeAddress(t), rig.FreeAddress(t), rig.FreeAddress(t)
	password := w.A.Umsd("user", "add", "carol", "--hosted")
	w.A.Stop()
	w.A.Serve("--imap", imapAt, "--nntp", nntpAt, "--irc", ircAt)
	w.Alice.Ums("new", "room", "news")
	joinByIRC(t, ircAt, "carol", password, "#news", w.Alice.Ums("invite", "news"))
	w.Alice.Send("news", "-m", "one", "--wait")
	w.Bob.Send("carol@a.example", "-s", "before", "-m", "hello", "--wait")
	// A clean stop hands over all that the account has to log.
	w.A.Stop()
	w.A.Serve("--imap", imapAt, "--nntp", nntpAt)
	awaitCarol(t, imapAt, password, 1)
	file := backUp(w.A)

	w.Bob.Send("carol@a.example", "-s", "from a peer", "-m", "hello", "--wait")
	w.Alice.Send("carol@a.example", "-s", "from a colleague", "-m", "hello", "--wait")
	validity, had := awaitCarol(t, imapAt, password, 3)
	_, high := awaitArticles(t, nntpAt, "carol", password, "ums.news", 1)

	rig.WantContains(t, putBack(w.A, file), "App passwords")
	check.Equal(t, "caches", len(rig.FilesIn(filepath.Join(w.A.Dir, "hosted"))), 0)
	w.A.Serve("--imap", imapAt, "--nntp", nntpAt)
	w.Alice.Ums("sync")
	newValidity, has := awaitCarol(t, imapAt, password, 3)
	check.Equal(t, "UIDVALIDITY has risen", newValidity > validity, true)
	check.Same(t, "the mail", slices.Sorted(slices.Values(has)), slices.Sorted(slices.Values(had)))
	low, _ := awaitArticles(t, nntpAt, "carol", password, "ums.news", 1)
	check.Equal(t, "articles are numbered above the old", low > high, true)
}
