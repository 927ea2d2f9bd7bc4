package chat

import (
	"os"
	"slices"
	"strings"
	"testing"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/gateways/irc/irctest"
)

func TestMain(m *testing.M) { rig.Main(m) }

// office is a server with IRC ports, and carol, who has a device and the open room ops.
type office struct {
	*rig.Server
	irc, ircs string
	carol     *rig.Device
	passwords map[string]string
}

func newOffice(t *testing.T, hosted ...string) *office {
	t.Parallel()
	o := &office{Server: rig.NewServer(t, "a.example"), irc: rig.FreeAddress(t), ircs: rig.FreeAddress(t), passwords: map[string]string{}}
	o.Configure(`#ircs = ":6697"`, `ircs = "`+o.ircs+`"`)
	o.serve()
	for _, name := range hosted {
		o.passwords[name] = o.Umsd("user", "add", name, "--hosted")
	}
	o.carol = o.AddUser("carol")
	o.carol.Ums("new", "room", "ops", "--org")
	return o
}

func (o *office) serve() { o.Serve("--irc", o.irc) }

func (o *office) connect(name string, capabilities ...string) *irctest.Client {
	o.T.Helper()
	return irctest.Dial(o.T, o.irc).LogIn(name, o.passwords[name], capabilities...)
}

// awaitPost returns once a device has a text by someone in a folder.
func awaitPost(d *rig.Device, folder, from, text string) {
	d.T.Helper()
	rig.Await(d.T, from+" has said "+text, func() bool {
		return slices.ContainsFunc(d.Ls(folder), func(m rig.Message) bool { return m.From == from && m.Verified && m.Text == text })
	})
}

// awaitText returns a file's content once that has some text.
func awaitText(t *testing.T, path, text string) (content string) {
	t.Helper()
	rig.Await(t, path+" has "+text, func() bool {
		data, _ := os.ReadFile(path)
		content = string(data)
		return strings.Contains(content, text)
	})
	return content
}
