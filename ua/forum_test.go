package ua_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/bodies"
	"example.org/ums/ta/tatest"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
)

const largeFile = 3 << 20

func (d *device) postsNoise(to, subject string, size int) tism.ID {
	d.t.Helper()
	return d.delivered(d.Send(d.ctx, ua.Draft{To: []string{to}, Subject: subject, Text: strings.NewReader(strings.Repeat("filler ", 50) + "hidden"), Attachments: attach("f", noise(size))}))
}

// holdsBody reports whether a server's or a profile's directory has a large body.
func holdsBody(t *testing.T, dir string, id tism.ID) bool {
	must(os.Stat(filepath.Join(dir, "bodies")))(t)
	return bodies.Dir(filepath.Join(dir, "bodies")).Has(id)
}

func TestAForumsBodiesStayWithTheirPostersUntilRead(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	carol, _ := w.outpost(t)
	alice.gathering(target.Forum, "forum", bob, carol)
	// A body in mail, which is older, shows that the indexer has been past the forum's.
	mail, post := bob.postsNoise(carol.address(), "mail", tism.ChunkSize*2), bob.postsNoise("forum", "large", largeFile)
	alice.has("forum", "large")
	carol.has("forum", "large")
	ended := make(chan error, 1)
	go func() { ended <- carol.Run(carol.ctx) }()
	t.Cleanup(func() { equal(t, "it ran until stopped", errors.Is(<-ended, context.Canceled), true) })
	tatest.Eventually(t, "the mail is indexed", func() bool { return holdsBody(t, carol.dir, mail) })

	held := func() (all []bool) {
		for _, dir := range []string{w.b.Config.Dir, w.a.Config.Dir, carol.server.Config.Dir, carol.dir} {
			all = append(all, holdsBody(t, dir, post))
		}
		return all
	}
	equal(t, "posts with that subject", len(carol.findsInForum("large")), 1)
	equal(t, "posts with a word of the body", len(carol.findsInForum("hidden")), 0)
	equal(t, "she is told", carol.warned("searched only by subject"), true)
	same(t, "at the poster's, the home, the reader's, her device", held(), []bool{true, false, false, false})
	equal(t, "the file", bytes.Equal(carol.attachments(post)["f"], noise(largeFile)), true)
	same(t, "once read", held(), []bool{true, false, true, true})
	equal(t, "posts with a word of the body, once read", len(carol.findsInForum("hidden")), 1)
}

// findsInForum returns the subjects of the posts that have a word.
func (d *device) findsInForum(word string) (subjects []string) {
	for m, err := range d.Matches(d.ctx, []string{word}, "forum", 0) {
		d.ok(err)
		subjects = append(subjects, m.Subject)
	}
	return subjects
}

func TestAnEnvelopeLeavesAForumsBodyWhereItIs(t *testing.T) {
	w := newWorld(t)
	w.bob.gathering(target.Forum, "forum", w.alice)
	post := w.bob.postsNoise("forum", "large", largeFile)
	w.alice.has("forum", "large")
	equal(t, "the subject", must(w.alice.Heading(w.alice.ctx, post))(t).Envelope.Subject, "large")
	equal(t, "her device has the body", holdsBody(t, w.alice.dir, post), false)
}

func TestWhatIsRetractedOrExpiresLeavesTheIndexAtASync(t *testing.T) {
	w := newWorld(t)
	alice, bob := w.alice, w.bob
	must(bob.NewTarget(target.Forum, "forum", ua.TargetOptions{ExpireAfter: time.Hour}))(t)
	bob.admits("forum", target.Rights{}, alice)
	bob.says("forum", slices.Repeat([]string{"text"}, 8)...)
	regretted := bob.send("regretted", "forum")
	alice.sync()
	same(t, "found", alice.findsInForum("regretted"), []string{"regretted"})
	equal(t, "messages with words in the index", must(alice.Indexed())(t), 9)
	bob.sync()
	bob.delivered(bob.Retract(bob.ctx, regretted))
	alice.sync()
	equal(t, "after a retraction", must(alice.Indexed())(t), 8)
	w.a.Advance(2 * time.Hour)
	w.b.Advance(2 * time.Hour)
	alice.sync()
	equal(t, "after expiry", must(alice.Indexed())(t), 0)
}

func TestAModeratorForwardsWithoutMovingTheBody(t *testing.T) {
	for _, strategy := range []tism.Routine{tism.Pull, tism.Hold} {
		t.Run(strategy.String(), func(t *testing.T) {
			w := newWorld(t)
			alice, bob := w.alice, w.bob
			carol, _ := w.outpost(t)
			must(alice.NewTarget(target.Forum, "forum", ua.TargetOptions{Strategy: strategy}))(t)
			alice.admits("forum", target.Rights{}, bob, carol)
			reader := join(t, w.a, w.a.AddUser("dave"))
			carol.gathering(target.Digest, "best", reader)
			unread, read := bob.postsNoise("forum", "unread", 10<<20), bob.postsNoise("forum", "read", largeFile)
			carol.has("forum", "unread", "read")
			carol.body(read)

			before := carol.server.Door.Carried()
			for _, id := range []tism.ID{unread, read} {
				carol.delivered(carol.Forward(carol.ctx, id, ua.Draft{To: []string{"best"}}))
			}
			crossed := carol.server.Door.Carried() - before
			t.Logf("forwarding 17 MiB of bodies took %d bytes on the device's link", crossed)
			equal(t, "less than a chunk crossed the device's link", crossed < tism.ChunkSize, true)

			w.b.Stop()
			reader.has("best", "unread", "read")
			m := reader.message(unread)
			same(t, "author and moderator", []string{string(m.From), string(m.Trust), string(m.Via), string(m.ViaTrust)},
				[]string{bob.address(), "verified", carol.address(), "verified"})
			equal(t, "the file outlasts its poster's server", slices.Equal(reader.attachments(read)["f"], noise(largeFile)), true)
		})
	}
}
