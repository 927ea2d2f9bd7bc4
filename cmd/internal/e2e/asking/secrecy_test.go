package asking

import (
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestWhatEachPartyReceives(t *testing.T) {
	t.Parallel()
	taps := newTaps(t)
	shop := taps.serve("shop.example", nil)
	middle := taps.serve("middle.example", shop)
	home := taps.serve("home.example", middle)
	carol, alice := taps.addUser(shop, "carol-the-seller"), taps.addUser(home, "alice-the-buyer")

	// An offer tells the range of its values, and these are too long for it to list.
	const secret = "kept behind the counter"
	catalog := "author,title,firstedition,note\n"
	for i, title := range []string{"Grapes of Wrath", "Of Mice and Men", "East of Eden"} {
		filler := strings.Repeat(string(rune('k'+i)), 1500)
		catalog += "John Steinbeck," + title + ",true," + filler + secret + filler + "\n"
	}
	carol.Start("offer", "--catalog", rig.WriteFile(t, "books.csv", catalog)).Ready()

	// The second query follows the first on every link that both take.
	const unoffered = "Unoffered Author"
	alice.Ums("ask", `author = "`+unoffered+`"`, "--timeout", "10ms")
	rig.WantContains(t, alice.Ums("ask", grapes, "--count", "1", "--timeout", "2m"), secret)

	// identity has each way in which the protocol names a server and its user.
	identity := func(s *rig.Server, d *rig.Device) []string {
		name, _, _ := strings.Cut(d.Address, "@")
		marks := []string{s.Domain, name, taps.doors[s.Domain], string(rig.ReadFile(t, s.Dir+"/umsd.address"))}
		for _, party := range []string{s.Domain, name} {
			key := taps.key(party)
			marks = append(marks, string(key[:]), key.String())
		}
		return marks
	}
	asker, seller := identity(home, alice), identity(shop, carol)
	for party, want := range map[string]struct{ has, lacks []string }{
		"home.example":     {[]string{unoffered, "alice-the-buyer"}, []string{"carol-the-seller"}},
		"middle.example":   {[]string{"Grapes of Wrath", "home.example"}, []string{unoffered, "alice-the-buyer", "carol-the-seller"}},
		"shop.example":     {[]string{"Grapes of Wrath", "middle.example"}, append(asker, unoffered)},
		"carol-the-seller": {[]string{"Grapes of Wrath"}, append(asker, unoffered, "middle.example")},
		"alice-the-buyer":  {[]string{"home.example"}, seller},
	} {
		received := taps.received(party)
		for _, text := range want.has {
			check.Equal(t, party+" has received "+text, rig.Leaks(received, text), true)
		}
		for _, text := range append(want.lacks, secret) {
			if rig.Leaks(received, text) {
				t.Errorf("%s has received %q", party, text)
			}
		}
	}
}
