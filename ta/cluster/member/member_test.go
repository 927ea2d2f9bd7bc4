package member

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	"example.org/ums/internal/formattest"
	"example.org/ums/internal/linktext"
	"example.org/ums/keys"
)

var (
	someCluster = Cluster{Domain: "a.example", Secret: keys.Secret{1}, Seed: keys.Secret{2}, Nodes: []string{"10.0.0.1:4643", "[2001:db8::1]:4643"}}
	someLink    = Link{Version: keys.Current, Cluster: someCluster, Format: 2, Settings: "quota = '1 GiB'\n"}
	someMember  = Member{Version: keys.Current, Cluster: someCluster, Name: "node.a.example:4643", Founder: true}
)

func wantError(t *testing.T, err error, part string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), part) {
		t.Errorf("got %v, want %q", err, part)
	}
}

func TestALinkAsPeoplePasteIt(t *testing.T) {
	text := check.Must(someLink.Text())(t)
	for _, pasted := range []string{
		text, strings.ToUpper(text), "\ufeff" + text + "\r\n", "“" + text + "”.", "> " + text[:60] + "\n> " + text[60:],
	} {
		if got, err := ParseLink(pasted); err != nil || !reflect.DeepEqual(got, someLink) {
			t.Errorf("%q: %v", pasted, err)
		}
	}
}

func TestLinksOfNoUse(t *testing.T) {
	spoilt := func(spoil func(*Link)) string {
		link := someLink
		spoil(&link)
		return check.Must(link.Text())(t)
	}
	for want, text := range map[string]string{
		"this is a join link":    linktext.Format(linktext.Join, someLink),
		"cut short":              check.Must(someLink.Text())(t)[:100],
		"use the newer umsd":     spoilt(func(l *Link) { l.Version++ }),
		"a secret is missing":    spoilt(func(l *Link) { l.Cluster.Seed = keys.Secret{} }),
		"is not a host and port": spoilt(func(l *Link) { l.Cluster.Nodes = []string{"a b\x1b:1"} }),
	} {
		wantError(t, check.Err(ParseLink(text)), want)
	}
	long := someLink
	long.Settings = strings.Repeat("#", linktext.MaxLength)
	wantError(t, check.Err(long.Text()), "too long")
}

func TestTheMemberFile(t *testing.T) {
	dir := t.TempDir()
	check.Is(t, "without one", check.Err(Read(dir)), ErrNotMember)
	check.OK(t, someMember.Write(dir))
	if got := check.Must(Read(dir))(t); !reflect.DeepEqual(got, someMember) || !IsNode(dir) {
		t.Errorf("got %v", got)
	}
	newer := someMember
	newer.Version++
	for want, data := range map[string][]byte{
		"is damaged": codec.Encode(someMember)[:40],
		fmt.Sprintf("has format %d and this umsd reads format %d", newer.Version, keys.Current): codec.Encode(newer),
	} {
		check.OK(t, os.WriteFile(filepath.Join(dir, File), data, 0o600))
		wantError(t, check.Err(Read(dir)), want)
	}
}

func FuzzMember(f *testing.F) {
	formattest.FuzzObject(f, [][]byte{codec.Encode(someMember)}, (*Member).check)
}

func FuzzLink(f *testing.F) {
	formattest.FuzzObject(f, [][]byte{codec.Encode(someLink)}, func(l *Link) error {
		return check.Err(ParseLink(linktext.Format(linktext.Cluster, l)))
	})
}
