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
	"example.org/ums/internal/check"
	"example.org/ums/target"
	"example.org/ums/tism"
	"example.org/ums/ua"
	"example.org/ums/ua/uatest"
)

const largeFile = 3 << 20

func postsNoise(d *uatest.Device, to, subject string, size int) tism.ID {
	d.T.Helper()
	return d.Delivered(d.Send(d.Ctx, ua.Draft{To: []string{to}, Subject: subject, Text: strings.NewReader(strings.Repeat("filler ", 50) + "hidden"), Attachments: uatest.Attach("f", uatest.Noise(size))}))
}

// holdsBody reports whether a server's or a profile's directory has a large body.
func holdsBody(t *testing.T, dir string, id tism.ID) bool {
	check.Must(os.Stat(filepath.Join(dir, "bodies")))(t)
	return bodies.Dir(filepath.Join(dir, "bodies")).Has(id)
}

func TestAForumsBodiesStayWithTheirPostersUntilRead(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	carol, _ := outpost(w, t)
	gathering(alice, target.Forum, "forum", bob, carol)
	// A body in mail, which is older, shows that the indexer has been past the forum's.
	mail, post := postsNoise(bob, carol.Addr(), "mail", tism.ChunkSize*2), postsNoise(bob, "forum", "large", largeFile)
	alice.Has("forum", "large")
	carol.Has("forum", "large")
	ended := make(chan error, 1)
	go func() { ended <- carol.Run(carol.Ctx) }()
	t.Cleanup(func() { check.Equal(t, "it ran until stopped", errors.Is(<-ended, context.Canceled), true) })
	check.Eventually(t, "the mail is indexed", func() bool { return holdsBody(t, carol.Dir, mail) })

	held := func() (all []bool) {
		for _, dir := range []string{w.B.Config.Dir, w.A.Config.Dir, carol.Server.Config.Dir, carol.Dir} {
			all = append(all, holdsBody(t, dir, post))
		}
		return all
	}
	check.Equal(t, "posts with that subject", len(findsInForum(carol, "large")), 1)
	check.Equal(t, "posts with a word of the body", len(findsInForum(carol, "hidden")), 0)
	check.Equal(t, "she is told", carol.Warned("searched only by subject"), true)
	check.Same(t, "at the poster's, the home, the reader's, her device", held(), []bool{true, false, false, false})
	check.Equal(t, "the file", bytes.Equal(carol.Attachments(post)["f"], uatest.Noise(largeFile)), true)
	check.Same(t, "once read", held(), []bool{true, false, true, true})
	check.Equal(t, "posts with a word of the body, once read", len(findsInForum(carol, "hidden")), 1)
}

// findsInForum returns the subjects of the posts that have a word.
func findsInForum(d *uatest.Device, word string) (subjects []string) {
	for m, err := range d.Matches(d.Ctx, []string{word}, "forum", 0) {
		d.OK(err)
		subjects = append(subjects, m.Subject)
	}
	return subjects
}

func TestAnEnvelopeLeavesAForumsBodyWhereItIs(t *testing.T) {
	w := uatest.NewWorld(t)
	gathering(w.Bob, target.Forum, "forum", w.Alice)
	post := postsNoise(w.Bob, "forum", "large", largeFile)
	w.Alice.Has("forum", "large")
	check.Equal(t, "the subject", check.Must(w.Alice.Heading(w.Alice.Ctx, post))(t).Envelope.Subject, "large")
	check.Equal(t, "her device has the body", holdsBody(t, w.Alice.Dir, post), false)
}

func TestWhatIsRetractedOrExpiresLeavesTheIndexAtASync(t *testing.T) {
	w := uatest.NewWorld(t)
	alice, bob := w.Alice, w.Bob
	check.Must(bob.NewTarget(target.Forum, "forum", ua.TargetOptions{ExpireAfter: time.Hour}))(t)
	admits(bob, "forum", target.Rights{}, alice)
	says(bob, "forum", slices.Repeat([]string{"text"}, 8)...)
	regretted := bob.Deliver("regretted", "forum")
	alice.MustSync()
	check.Same(t, "found", findsInForum(alice, "regretted"), []string{"regretted"})
	check.Equal(t, "messages with words in the index", check.Must(alice.Indexed())(t), 9)
	bob.MustSync()
	bob.Delivered(bob.Retract(bob.Ctx, regretted))
	alice.MustSync()
	check.Equal(t, "after a retraction", check.Must(alice.Indexed())(t), 8)
	w.A.Advance(2 * time.Hour)
	w.B.Advance(2 * time.Hour)
	alice.MustSync()
	check.Equal(t, "after expiry", check.Must(alice.Indexed())(t), 0)
}

func TestAModeratorForwardsWithoutMovingTheBody(t *testing.T) {
	for _, strategy := range []tism.Routine{tism.Pull, tism.Hold} {
		t.Run(strategy.String(), func(t *testing.T) {
			w := uatest.NewWorld(t)
			alice, bob := w.Alice, w.Bob
			carol, _ := outpost(w, t)
			check.Must(alice.NewTarget(target.Forum, "forum", ua.TargetOptions{Strategy: strategy}))(t)
			admits(alice, "forum", target.Rights{}, bob, carol)
			reader := uatest.Join(t, w.A, w.A.AddUser("dave"))
			gathering(carol, target.Digest, "best", reader)
			unread, read := postsNoise(bob, "forum", "unread", 10<<20), postsNoise(bob, "forum", "read", largeFile)
			carol.Has("forum", "unread", "read")
			carol.MustBody(read)

			before := carol.Server.Door.Carried()
			for _, id := range []tism.ID{unread, read} {
				carol.Delivered(carol.Forward(carol.Ctx, id, ua.Draft{To: []string{"best"}}))
			}
			crossed := carol.Server.Door.Carried() - before
			t.Logf("forwarding 17 MiB of bodies took %d bytes on the device's link", crossed)
			check.Equal(t, "less than a chunk crossed the device's link", crossed < tism.ChunkSize, true)

			w.B.Stop()
			reader.Has("best", "unread", "read")
			m := reader.MustMessage(unread)
			check.Same(t, "author and moderator", []string{string(m.From), string(m.Trust), string(m.Via), string(m.ViaTrust)},
				[]string{bob.Addr(), "verified", carol.Addr(), "verified"})
			check.Equal(t, "the file outlasts its poster's server", slices.Equal(reader.Attachments(read)["f"], uatest.Noise(largeFile)), true)
		})
	}
}
