package joining

import (
	"slices"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/sheet"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/store"
)

func (s Commands) linkCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "link",
		Short: "Print the secret link with which a node joins",
		Long: `Prints a link for "umsd cluster join", with this node's settings and every node that it knows now.
It works on any node, running or not. Older links stay good while a node that they name is up.`,
		Example: "  umsd cluster link",
		Args:    cli.Args(0, 0),
		RunE:    func(*cobra.Command, []string) error { return s.printLink() },
	}
}

func (s Commands) printLink() error {
	own, err := s.Settings()
	if err != nil {
		return err
	}
	m, err := member.Read(s.Dir())
	if err != nil {
		return err
	}
	known, err := cluster.Addresses(s.Dir())
	if err != nil {
		return err
	}
	if len(known) == 0 {
		known = m.Nodes
	}
	link := member.Link{Version: keys.Current, Cluster: m.Cluster, Format: store.Format}
	link.Cluster.Nodes = slices.Compact(slices.Sorted(slices.Values(append(known, m.Name))))
	if link.Settings, err = bare(own.Text()); err != nil {
		return err
	}
	text, err := link.Text()
	if err != nil {
		return err
	}
	s.Notef("Keep this link secret. Whoever has it can act as the server of %s.", m.Domain)
	return cli.Print(s.Shell, struct {
		Link  string   `json:"link"`
		Nodes []string `json:"nodes"`
	}{text, link.Cluster.Nodes}, text)
}

// bare returns settings without their comments, and without what names this node.
func bare(text string) (string, error) {
	all, err := sheet.Read(text)
	if err != nil {
		return "", err
	}
	return sheet.Change("", slices.DeleteFunc(all, namesNode)...)
}

func namesNode(s sheet.Setting) bool {
	return slices.Contains([]string{".domain", ".advertise", "cluster.address", "cluster.listen"}, s.Section+"."+s.Name)
}
