package joining

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path"
	"slices"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/cmd/umsd/internal/sheet"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/store"
)

// joiner is what a new node is told.
type joiner struct {
	addresses
	domain, userListen, advertise string
}

func (s Commands) joinCommand() *cobra.Command {
	var j joiner
	command := &cobra.Command{
		Use:   "join LINK --cluster HOST:PORT",
		Short: "Make an empty directory a node of a cluster",
		Long: `Writes a node's keys and a commented umsd.toml, with the settings of the node that made the link.
No node need be running; this one copies the data when it first serves. With "-" the link is read
from standard input, which keeps it out of the shell's history.

To replace a node whose disk is lost, join with the --cluster address that it had.`,
		Example: `  umsd cluster join - --cluster 10.0.0.2:4643 --advertise ums2.example.org:4642 < link.txt
  umsd cluster join ums-cluster-... --listen 10.0.0.2:4642 --cluster 10.0.0.2:4643`,
		Args: cli.Args(1, 1),
		RunE: func(_ *cobra.Command, args []string) error {
			changes, err := j.settings()
			if err != nil {
				return err
			}
			if err := checkEmpty(s.Dir()); err != nil {
				return err
			}
			link, err := s.readLink(args[0], j.domain)
			if err != nil {
				return err
			}
			return s.join(link, j, changes)
		},
	}
	j.addFlags(command)
	command.Flags().StringVar(&j.userListen, "listen", "", "the `HOST:PORT` to listen on for users and other servers (default: as the link's node, on every address)")
	command.Flags().StringVar(&j.advertise, "advertise", "", "the `HOST:PORT` at which users and other servers reach this node (default: --listen, or the domain at its port)")
	command.Flags().StringVar(&j.domain, "domain", "", "refuse a link that is not for this `domain`")
	return command
}

func (s Commands) readLink(arg, domain string) (link member.Link, err error) {
	text := arg
	if arg == "-" {
		// A long link may have been wrapped on its way to the terminal.
		text, err = s.ReadSecret("Link", func(text string) bool { _, err := member.ParseLink(text); return err == nil })
	}
	if err == nil {
		link, err = member.ParseLink(text)
	}
	if err != nil {
		return link, err
	}
	if asked, _ := keys.ParseDomain(domain); domain != "" && asked != link.Cluster.Domain {
		return link, fmt.Errorf("this link is for the cluster of %s, and --domain says %q", link.Cluster.Domain, domain)
	}
	return link, store.CheckFormat("the cluster of "+string(link.Cluster.Domain), link.Format)
}

// join writes the settings last, so that it can be run again until they are there.
func (s Commands) join(link member.Link, j joiner, changes []sheet.Setting) error {
	theirs, err := sheet.Read(link.Settings)
	if err != nil {
		return fmt.Errorf("the settings in this link: %w", err)
	}
	var todo []string
	for _, setting := range slices.DeleteFunc(theirs, namesNode) {
		switch host, port, listens := listening(setting); {
		case listens && setting.String() == "listen":
			if j.userListen == "" && !settings.IsWildcard(host) {
				todo = append(todo, fmt.Sprintf("Check listen in %s. It is every address of this machine, and the link's node has only %q.", settings.File, setting.Value))
			}
			j.userListen = cmp.Or(j.userListen, ":"+port)
		case listens && !settings.IsWildcard(host):
			todo = append(todo, fmt.Sprintf("Set %s in %s. The link's node has %q, which is an address of that machine.", setting, settings.File, setting.Value))
		default:
			changes = append(changes, setting)
		}
	}
	text, err := j.template(link.Cluster.Domain)
	if err != nil {
		return err
	}
	own, err := settings.Revise(s.Dir(), text, changes)
	if err != nil {
		return err
	}
	m := member.Member{Version: keys.Current, Cluster: link.Cluster, Name: j.name}
	if err := m.Write(s.Dir()); err != nil {
		return err
	}
	if err := settings.Save(s.Dir(), own.Text()); err != nil {
		return err
	}
	for _, named := range own.Named(s.Dir()) {
		if _, err := os.Stat(named); err != nil {
			todo = append(todo, fmt.Sprintf("Copy %s from another node. The settings name it, and it is not here.", named))
		}
	}
	return s.printJoined(m, todo)
}

// template returns the commented settings of a new server at the node's addresses.
func (j joiner) template(domain keys.Domain) (string, error) {
	var f settings.Founding
	if j.userListen != "" {
		if err := f.Listen.Set(j.userListen); err != nil {
			return "", cli.Usagef("--listen: %w", err)
		}
	}
	if j.advertise != "" {
		if err := f.Advertise.Set(j.advertise); err != nil {
			return "", cli.Usagef("--advertise: %w", err)
		}
	}
	return f.Text(domain)
}

func (s Commands) printJoined(m member.Member, todo []string) error {
	err := cli.Print(s.Shell, struct {
		Domain keys.Domain `json:"domain"`
		Node   string      `json:"node"`
		Todo   []string    `json:"todo,omitempty"`
	}{m.Domain, m.Name, todo}, fmt.Sprintf("%s is the node %s of %s", s.Dir(), m.Name, m.Domain))
	if !s.JSON {
		for _, item := range todo {
			s.Notef("- %s", item)
		}
		s.Notef("Next: `umsd serve`. It says `ready` once it has the cluster's data.")
	}
	return err
}

// ports are the settings that say where to listen.
var ports = []string{"listen", "metrics", "mx", "smtp", "smtps", "imap", "imaps", "nntp", "nntps", "irc", "ircs"}

func listening(s sheet.Setting) (host, port string, ok bool) {
	address, _ := s.Value.(string)
	host, port, err := net.SplitHostPort(address)
	return host, port, err == nil && slices.Contains(ports, s.Name)
}

// checkEmpty allows only what an interrupted join leaves.
func checkEmpty(dir string) error {
	return fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		switch temporary, _ := path.Match(durable.TempPattern, path.Base(name)); {
		case name == "lost+found":
			return fs.SkipDir
		case errors.Is(err, fs.ErrNotExist):
			return nil
		case err != nil:
			return fmt.Errorf("in %s: %w", dir, err)
		case name == ".", name == member.Dir, name == member.File, temporary:
			return nil
		}
		return fmt.Errorf("%s is not empty: it has %s; a node starts with nothing, so move that away or choose another directory with --data", dir, name)
	})
}
