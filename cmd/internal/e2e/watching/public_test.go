package watching

import (
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMain(m *testing.M) { rig.Main(m) }

// alertsUpTo returns a user's alerts, once the last has a subject. Announcements of one
// target keep their order, so none that was due before it is still to come.
func alertsUpTo(t *testing.T, d *rig.Device, last string) (all []string) {
	t.Helper()
	rig.Await(t, d.Address+" is alerted to "+last, func() bool {
		all = nil
		for _, m := range d.Ls("alerts") {
			all = append(all, strings.TrimSuffix(m.From, "@watch.invalid")+": "+m.Subject)
		}
		return slices.ContainsFunc(all, func(alert string) bool { return strings.HasSuffix(alert, ": "+last) })
	})
	return all
}

func TestWatchesHearOfPublicPostsAcrossTheTree(t *testing.T) {
	t.Parallel()
	chain := rig.NewChain(t, "a.example", "b.example", "c.example")
	alice, bob, carol := chain[0].AddUser("alice"), chain[1].AddUser("bob"), chain[2].AddUser("carol")
	carol.Ums("new", "blog", "notes", "--public")
	carol.Ums("new", "blog", "diary")
	post := func(to, subject, text string) { carol.Ums("send", to, "-s", subject, "-m", text, "--wait") }
	carol.Ums("watch", "add", "mine", "comet", "--public")
	post("notes", "An old comet", "It has gone.")
	alertsUpTo(t, carol, "An old comet")

	alice.Ums("watch", "add", "sky", "comet")
	alice.Ums("watch", "add", "mail", "comet", "--private")
	bob.Ums("watch", "add", "sky", `text contains "comet" and kind = "blog"`, "--public")
	post("diary", "A secret", "My own comet.")
	post("notes", "Rain", "It rains.")
	post("notes", "Seen tonight", "A COMET, low in the west.")
	for _, d := range []*rig.Device{alice, bob} {
		check.Same(t, d.Address, alertsUpTo(t, d, "Seen tonight"), []string{"sky: Seen tonight"})
	}
	if text := bob.Ums("read", bob.Ls("alerts")[0].ID); !strings.Contains(text, "\nTo join it: ums accept notes@c.example\n") {
		t.Errorf("the alert does not say how to join:\n%s", text)
	}

	// Bob now gets each post both ways, and alice's server is away for one.
	bob.Ums("accept", "notes@c.example")
	bob.Ums("watch", "rm", "sky")
	bob.Ums("watch", "add", "both", "comet")
	alice.Ums("watch", "rm", "sky")
	alice.Ums("watch", "add", "notes", "--in", "Notes@C.example")
	chain[0].Stop()
	post("notes", "Again", "The comet is brighter.")
	chain[0].Serve()
	post("notes", "Gone", "No comet.")
	check.Same(t, "alice", alertsUpTo(t, alice, "Gone"), []string{"sky: Seen tonight", "notes: Again", "notes: Gone"})
	check.Same(t, "bob", alertsUpTo(t, bob, "Gone"), []string{"sky: Seen tonight", "both: Again", "both: Gone"})
}
