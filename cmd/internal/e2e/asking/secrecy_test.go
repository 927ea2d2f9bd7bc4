package asking

import (
	"slices"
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

	// Nobody asks for the last two books, and only an answer has the note.
	const secret = "behind the counter"
	unasked := []string{"Of Mice and Men", "Jane Austen", "Persuasion"}
	catalog := "author,title,firstedition,note\n" +
		"John Steinbeck,Grapes of Wrath,true," + secret + "\nJohn Steinbeck,Of Mice and Men,true,\nJane Austen,Persuasion,false,\n"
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
	key := taps.key(home.Domain)
	membership := []string{home.Domain, taps.doors[home.Domain], string(key[:]), key.String()}
	for party, want := range map[string]struct{ has, lacks []string }{
		"home.example":     {[]string{unoffered, "alice-the-buyer"}, []string{"carol-the-seller"}},
		"middle.example":   {[]string{"Grapes of Wrath", "home.example"}, []string{unoffered, "alice-the-buyer", "carol-the-seller"}},
		"shop.example":     {[]string{"Grapes of Wrath", "middle.example"}, append(asker, unoffered)},
		"carol-the-seller": {[]string{"Grapes of Wrath"}, append(asker, unoffered, "middle.example")},
		"alice-the-buyer":  {[]string{"home.example"}, seller},
	} {
		all, caused := taps.received(party)
		for _, text := range want.has {
			check.Equal(t, party+" has received "+text, rig.Leaks(caused, text), true)
		}
		for _, text := range slices.Concat(want.lacks, unasked, []string{secret}) {
			// Who is in the tree is known to all its servers. Nothing else may be in their upkeep.
			received := all
			if party == shop.Domain && slices.Contains(membership, text) {
				received = caused
			}
			// Filters compare text in lower case.
			if rig.Leaks(received, text) || rig.Leaks(received, strings.ToLower(text)) {
				t.Errorf("%s has received %q", party, text)
			}
		}
	}
}
