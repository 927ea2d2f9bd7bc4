package questions

import (
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMain(m *testing.M) { rig.Main(m) }

func awaitMail(d *rig.Device, count int) (last rig.Message) {
	rig.Await(d.T, d.Address+" has mail", func() bool { return len(d.Ls()) == count })
	return d.Ls()[count-1]
}

func TestAPersonIsAskedAcrossThreeServers(t *testing.T) {
	chain := rig.NewChain(t, "a.example", "m.example", "b.example")
	alice, bob := chain[0].AddUser("alice"), chain[2].AddUser("bob")
	bob.Start("offer", "--about", "topic any").Exits(1)
	bob.Start("offer", "--about", "topic == ").Exits(2)
	bob.Ums("offer", "--about", `topic in ("bees", "honey")`)

	asking := alice.Start("ask", `topic = "bees"`, "-m", "When do I split a hive?", "--count", "1", "--timeout", "2m", "--json")
	question := awaitMail(bob, 1)
	check.Equal(t, "verified", question.Verified, false)
	rig.WantContains(t, bob.Ums("read", question.ID), "When do I split a hive?")
	rig.Await(t, "alice is told", func() bool { return strings.Contains(asking.Stderr.String(), "asked a person") })
	bob.Ums("reply", question.ID, "-m", "In May.", "--wait")
	type answer struct {
		Message string
		Attrs   struct{ Text string }
	}
	shown, copied := rig.Only(t, rig.Decode[answer](t, asking.Exits(0))), awaitMail(alice, 1)
	check.Equal(t, "the answer", shown.Attrs.Text, "In May.")
	check.Equal(t, "its copy in the inbox", copied.ID, shown.Message)
	check.Equal(t, "that is seen", copied.Seen, true)

	for i, s := range chain {
		if s.Kill(); i == 0 {
			s.Serve()
		} else {
			s.Serve("--parent", chain[i-1].Domain)
		}
	}
	bob.Ums("reply", question.ID, "-m", "Or in June.", "--wait")
	late := awaitMail(alice, 2)
	check.Equal(t, "the late answer", late.Subject+" "+strings.TrimSpace(late.Text), "Answer: When do I split a hive? Or in June.")

	type offer struct{ ID, About string }
	kept := rig.Only(t, rig.Decode[offer](t, bob.Ums("offer", "--ls", "--json")))
	bob.Start("offer", "--rm", "").Exits(1)
	bob.Ums("offer", "--rm", kept.About)
	bob.Start("offer", "--rm", kept.ID).Exits(1)
	for _, s := range chain {
		s.WantClean()
	}
}
