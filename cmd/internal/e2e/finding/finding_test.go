package finding

import (
	"os/exec"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

func TestMain(m *testing.M) { rig.Main(m) }

type found struct {
	Address, Kind, Topic string
	Verified             bool
}

func find(d *rig.Device, words ...string) []found {
	d.T.Helper()
	return rig.Decode[found](d.T, d.Ums(append([]string{"find", "--json"}, words...)...))
}

func TestFindAcceptAndPostAcrossAChain(t *testing.T) {
	t.Parallel()
	chain := rig.NewChain(t, "a.example", "b.example", "c.example")
	alice, bob, carol := chain[0].AddUser("alice"), chain[1].AddUser("bob"), chain[2].AddUser("carol")
	rig.AwaitRing(t, chain...)
	carol.Ums("new", "group", "birds", "--public", "--topic", "Herons, Чайки and 野鳥")
	for _, words := range []string{"BIRD", "her", "чайк", "鳥"} {
		check.Same(t, words, find(alice, words), []found{{"birds@c.example", "group", "Herons, Чайки and 野鳥", false}})
	}
	carol.Ums("new", "room", "birds-staff", "--org")
	bob.Ums("new", "blog", "bird-notes", "--public")
	check.Equal(t, "the table", alice.Ums("find", "bird"), ""+
		"ADDRESS               KIND   DOMAIN      TOPIC\n"+
		"bird-notes@b.example  blog   verified\n"+
		"birds@c.example       group  unverified  Herons, Чайки and 野鳥\n")

	alice.Ums("accept", rig.Only(t, find(alice, "herons")).Address)
	alice.Send("birds", "-s", "A wren", "-m", "in the hedge", "--wait")
	check.Equal(t, "her post", rig.Only(t, carol.Ls("birds")).Subject, "A wren")

	carol.Ums("set", "birds", "--topic", "Owls")
	check.Equal(t, "the new topic", rig.Only(t, find(alice, "owl")).Topic, "Owls")
	carol.Ums("close", "birds", "--yes")
	bob.Ums("destroy", "bird-notes", "--yes")
	alice.Start("find", "bird").Fails(0, "No public target has those words")
	for _, s := range chain {
		s.WantClean()
	}
}

func TestAnyNameIsSafeToShowAndToPaste(t *testing.T) {
	t.Parallel()
	server, shell := rig.NewServer(t, "a.example"), rig.Need(t, "sh", "dash")
	server.Serve()
	alice, bob := server.AddUser("alice"), server.AddUser("bob")
	for word, name := range map[string]string{"one": `it's $(echo one) \ "x"`, "two": "-two", "three": "Птицы/three"} {
		alice.Ums("new", "--public", "--topic", "a \u202e b", "group", "--", name)
		table := bob.Ums("find", word)
		check.Equal(t, "a code is shown", strings.Contains(table+bob.Ums("find", word, "--json"), "\u202e"), false)
		cell, _, _ := strings.Cut(strings.Split(table, "\n")[1], "  group")
		pasted := rig.Start(t, exec.Command(shell, "-c", "printf %s "+cell)).Exits(0)
		rig.WantContains(t, bob.Ums("accept", pasted), "accepted "+name)
	}
	bob.Start("find", "?!").Fails(1, "give a word")
	bob.Start("find").Exits(2)
	alice.Start("new", "room", "ops", "--mirror", "auto").Fails(1, "no other server in the tree of a.example has mirror space to offer")
	check.Equal(t, "it was made", strings.Contains(alice.Ums("targets"), "ops"), false)
	server.Start("serve", "--offer-each", "1GiB").Fails(2, "needs --offer-mirror")
}

func TestARoomOutlivesItsFirstHomeOnMirrorsThatItPicked(t *testing.T) {
	t.Parallel()
	a, b, c := rig.NewServer(t, "a.example"), rig.NewServer(t, "b.example"), rig.NewServer(t, "c.example")
	a.Befriend(b)
	c.Befriend(b)
	b.Configure("[directory]", "[directory]", `offer_mirror = "1 GiB"`)
	b.Serve()
	a.Serve("--parent", b.Domain)
	c.Serve("--parent", b.Domain, "--offer-mirror", "1GiB", "--offer-each", "100MiB")
	alice, bob, carol := a.AddUser("alice"), b.AddUser("bob"), c.AddUser("carol")
	rig.AwaitRing(t, a, b, c)
	rig.Await(t, "both offers are in the directory", func() bool {
		p := alice.Start("new", "room", "lobby", "--mirror", "auto", "--mirror", "auto", "--mirror", "auto")
		p.Exits(1)
		return strings.Contains(p.Stderr.String(), "only at b.example, c.example") || strings.Contains(p.Stderr.String(), "only at c.example, b.example")
	})

	made := alice.Ums("new", "room", "far", "--mirror", "b.example", "--mirror", "auto")
	rig.WantContains(t, made, "chose c.example as a mirror; it has 100 MiB free")
	rig.WantContains(t, made, "c.example has it")
	alice.Start("set", "far", "--mirror", "auto").Fails(1, "umsd serve --offer-mirror")

	type terms struct{ Chosen, Mirrors []string }
	first := rig.Only(t, rig.Decode[terms](t, alice.Ums("new", "room", "lobby", "--public", "--mirror", "auto", "--json")))
	second := rig.Only(t, rig.Decode[terms](t, alice.Ums("set", "lobby", "--mirror", "auto", "--json")))
	check.Same(t, "the mirrors", second.Mirrors, slices.Concat(first.Chosen, second.Chosen))
	check.Same(t, "the mirrors", slices.Sorted(slices.Values(second.Mirrors)), []string{b.Domain, c.Domain})
	rig.WantContains(t, c.Umsd("status"), "offers 1.0 GiB to the tree, up to 100 MiB for each server")
	rig.WantContains(t, c.Umsd("peer", "ls"), "KiB of 100 MiB")
	t.Log("\n" + made + c.Umsd("status") + c.Umsd("peer", "ls"))

	bob.Ums("accept", "lobby@a.example")
	carol.Ums("accept", "lobby@a.example")
	alice.Send("lobby", "-m", "before", "--wait")
	a.Kill()
	carol.Send("lobby", "-m", "after", "--wait")
	bob.Send("lobby", "-m", "and after", "--wait")
	for _, d := range []*rig.Device{bob, carol} {
		rig.Await(t, d.Address+" has all three posts", func() bool { return len(d.Ls("lobby")) == 3 })
	}
	b.WantClean()
	c.WantClean()
}
