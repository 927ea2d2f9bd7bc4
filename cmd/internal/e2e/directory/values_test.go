// Package directory tests `ums dir` against real servers.
package directory

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/wire"
)

func TestMain(m *testing.M) { rig.Main(m) }

type value struct {
	Key, Value, Form string
	Base64           []byte
	TTL              int
	SignedBy         string `json:"signed_by"`
}

func get(d *rig.Device, args ...string) []value {
	d.T.Helper()
	return rig.Decode[value](d.T, d.Start(append([]string{"dir", "get", "--json"}, args...)...).Exits(0))
}

func texts(d *rig.Device, args ...string) string {
	d.T.Helper()
	var all []string
	for _, v := range get(d, args...) {
		all = append(all, v.Value)
	}
	return strings.Join(all, " ")
}

// insist runs a command, and again for as long as it fails for a reason that slowness alone can give.
func insist(d *rig.Device, reasons []string, args ...string) (output string) {
	d.T.Helper()
	rig.Await(d.T, strings.Join(args, " ")+" succeeds", func() bool {
		p := d.Start(args...)
		rig.Await(d.T, "it has ended", func() bool { return !p.Running() })
		if slices.ContainsFunc(reasons, func(reason string) bool { return strings.Contains(p.Stderr.String(), reason) }) {
			return false
		}
		output = p.Exits(0)
		return true
	})
	return output
}

// putBrief puts a value whose lease is so short that it may end on the way.
func putBrief(d *rig.Device) {
	d.T.Helper()
	insist(d, []string{"lease has ended"}, "dir", "put", "brief", "x", "--ttl", "3s")
}

func status(s *rig.Server) wire.DirectoryStatus {
	type status struct{ Directory wire.DirectoryStatus }
	return rig.Only(s.T, rig.Decode[status](s.T, s.Start("status", "--json").Exits(0))).Directory
}

func colleagues(t *testing.T) (server *rig.Server, alice, bob *rig.Device) {
	t.Parallel()
	server = rig.NewServer(t, "a.example")
	server.Serve()
	return server, server.AddUser("alice"), server.AddUser("bob")
}

func TestEachFormOnALoneServer(t *testing.T) {
	server, alice, bob := colleagues(t)
	check.Equal(t, "a put", alice.Ums("dir", "put", "printer", "ipp://one", "--ttl", "36h"), "put a plain value under printer, for 1d 12h\n")
	alice.Ums("dir", "put", "printer", "ipp://mine", "--signed", "--keep")
	alice.Feed(strings.NewReader("open sesame\r\n"), "dir", "put", "printer", "ipp://ours", "--secret", "-").Exits(0)
	server.Kill()
	server.Serve()

	found := get(bob, "printer")
	check.Equal(t, "the values", texts(bob, "printer"), "ipp://mine ipp://one ipp://ours")
	check.Equal(t, "the author", found[0].SignedBy, "alice@a.example")
	check.Equal(t, "the default life", found[2].TTL > 3000 && found[2].TTL <= 3600, true)
	rig.WantContains(t, bob.Ums("dir", "get", "printer"), "signed by alice@a.example  ipp://mine")
	check.Equal(t, "hers alone", bob.Start("dir", "get", "printer", "--signed-by", "Alice@a.example", "--raw").Exits(0), "ipp://mine")
	rig.WantContains(t, alice.Ums("dir", "ls"), "printer")
	rig.WantContains(t, server.Umsd("status"), "holds 3 records")

	check.Equal(t, "a removal", bob.Ums("dir", "rm", "printer", "--secret", "open sesame"), "removed 1 value under printer\n")
	alice.Ums("dir", "rm", "printer", "ipp://one")
	check.Equal(t, "the values", texts(bob, "printer"), "ipp://mine")
	alice.Ums("dir", "rm", "printer")
	check.Equal(t, "the values", texts(bob, "printer"), "")
	check.Equal(t, "what is renewed", status(server).Kept, 0)

	alice.Ums("dir", "put", "lost", "x", "--keep", "--secret", "forgotten")
	rig.WantContains(t, alice.Ums("dir", "rm", "lost"), "no longer renews 1 value")

	putBrief(alice)
	rig.Await(t, "it has expired", func() bool { return texts(bob, "brief") == "" })
	server.WantClean()
}

func TestBytesSurviveAndReachNoTerminal(t *testing.T) {
	_, alice, bob := colleagues(t)
	data := make([]byte, 16<<10)
	for i := range data {
		data[i] = byte(i)
	}
	hash := strings.TrimSpace(alice.Feed(bytes.NewReader(data), "dir", "put", "--immutable", "-").Exits(0))
	check.Equal(t, "its bytes", bob.Start("dir", "get", "--immutable", hash, "--raw").Exits(0) == string(data), true)
	check.Equal(t, "its JSON", bytes.Equal(rig.Only(t, get(bob, hash)).Base64, data), true)
	rig.WantContains(t, bob.Ums("dir", "get", hash), "16 KiB, not text")
	refusal := alice.Start("dir", "rm", hash)
	refusal.Fails(1, "cannot be removed")

	const hostile = "a\x1b[2J\u202e\u009b\nb"
	shown := alice.Ums("dir", "put", hostile, hostile, "--keep") + bob.Ums("dir", "get", hostile) + bob.Ums("dir", "get", hostile, "--json") + alice.Ums("dir", "ls")
	check.Equal(t, "a code is shown", strings.ContainsAny(shown, "\x1b\u202e\u009b"), false)
	check.Equal(t, "its text", texts(bob, hostile), hostile)
}

func TestMistakesAndLimits(t *testing.T) {
	server, alice, bob := colleagues(t)
	bob.Ums("dir", "put", "his", "one")
	bob.Ums("dir", "put", "his", "two")
	large := strings.Repeat("x", 16<<10+1)
	for _, c := range []struct {
		args string
		code int
		says string
	}{
		{"put k " + large, 1, "limit of 16384"},
		{"put k -", 1, "limit of 16384"},
		{"put " + large[:1025] + " v", 1, "limit of 1024"},
		{"put k v --ttl 169h", 1, "limit of 7 days"},
		{"put k v --ttl 10ms", 1, "a second or more"},
		{"put k v --ttl 5s --keep", 1, "a minute or more"},
		{"put k v --ttl 0s", 2, "not a length of time"},
		{"put k", 2, "the value is missing"},
		{"put k v --immutable", 2, "takes its hash as its key"},
		{"put k v --signed --secret s", 2, "only one of"},
		{"put k v --secret=", 2, "the secret is empty"},
		{"put k - --secret -", 2, "not both"},
		{"get k", 0, "Nothing found under k"},
		{"get k --raw", 1, "nothing found"},
		{"get his --raw", 1, "there are 2 values"},
		{"get k --immutable", 1, "not the key of an immutable value"},
		{"get k --signed-by nobody@a.example", 1, "nobody"},
		{"get k --signed-by=", 2, "--signed-by"},
		{"rm k", 1, "there is nothing under k"},
		{"rm his", 1, "no value under his is yours"},
		{"rm his --secret guess", 1, "with this secret"},
	} {
		p := alice.Feed(strings.NewReader(large), append([]string{"dir"}, strings.Fields(c.args)...)...)
		check.Equal(t, "the output", p.Exits(c.code), "")
		rig.WantContains(t, p.Stderr.String(), c.says)
	}
	server.Stop()
	p := alice.Start("dir", "put", "k", "v")
	p.Fails(1, "cannot reach the server")
}

// five is a root with four children, of which all have each other's links.
type five struct {
	t       *testing.T
	servers []*rig.Server
	users   []*rig.Device
}

func (f five) serve(i int) {
	if i == 0 {
		f.servers[i].Serve()
	} else {
		f.servers[i].Serve("--parent", f.servers[0].Domain)
	}
}

// found makes a server from nothing, in the place of any that had its domain.
func (f five) found(i int) {
	f.servers[i] = rig.NewServer(f.t, fmt.Sprintf("%c.example", 'a'+i))
	f.serve(i)
	for j, other := range f.servers {
		if j != i && other != nil {
			f.servers[i].Befriend(other)
		}
	}
	f.users[i] = f.servers[i].AddUser("user")
}

func (f five) settle() {
	rig.Await(f.t, "all five are up to date", func() bool {
		return !slices.ContainsFunc(f.servers, func(s *rig.Server) bool {
			d := status(s)
			return d.Members != 5 || d.Behind > 0
		})
	})
}

func TestFiveServersLoseNothingToAKillOrAReplacement(t *testing.T) {
	t.Parallel()
	f := five{t, make([]*rig.Server, 5), make([]*rig.Device, 5)}
	for i := range 5 {
		f.found(i)
	}
	f.settle()
	var want []string // by the number of the key
	put := func(by int) {
		want = append(want, fmt.Sprint("value-", len(want)))
		f.users[by].Ums("dir", "put", fmt.Sprint("key-", len(want)-1), want[len(want)-1], "--secret", "ours")
	}
	verify := func(without int) {
		for n := range want {
			check.Equal(t, fmt.Sprintf("key %d without server %d", n, without), texts(f.users[(without+1+n%4)%5], fmt.Sprint("key-", n)), want[n])
		}
	}
	for i := range 5 {
		put(i)
		put(i)
		f.servers[i].Kill()
		put((i + 1) % 5)
		f.users[(i+2)%5].Ums("dir", "rm", fmt.Sprint("key-", 3*i), "--secret", "ours")
		want[3*i] = ""
		verify(i)
		f.serve(i)
		f.settle()
	}
	putBrief(f.users[0])
	for _, i := range []int{3, 4} {
		f.servers[i].Kill()
		f.found(i)
		f.settle()
	}
	f.servers[2].Kill()
	verify(2)
	rig.Await(t, "it has expired", func() bool { return texts(f.users[4], "brief") == "" })
	for _, s := range f.servers {
		s.WantClean()
	}
}

func TestATreeNeedsNoWaitingFor(t *testing.T) {
	t.Parallel()
	root, middle, leaf := rig.NewServer(t, "a.example"), rig.NewServer(t, "b.example"), rig.NewServer(t, "c.example")
	middle.Befriend(root)
	middle.Befriend(leaf)
	leaf.Serve("--parent", middle.Domain)
	middle.Serve("--parent", root.Domain)
	carol := leaf.AddUser("carol")
	rig.WantContains(t, leaf.Umsd("status"), "none until this server and those above it have joined")

	forming := []string{"has not joined its tree", "the directory needs"}
	root.Serve()
	insist(carol, forming, "dir", "put", "k", "v")
	leaf.Kill()
	check.Equal(t, "at the far end", insist(root.AddUser("alice"), forming, "dir", "get", "k", "--raw"), "v")
}
