// Package rollcall has the commands that show and shrink a running cluster.
package rollcall

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/wire"
)

// Commands has the one method that returns them all.
type Commands struct{ *server.Server }

// All returns `status` and `leave`.
func (s Commands) All() []*cobra.Command {
	return []*cobra.Command{{
		Use:   "status",
		Short: "List the nodes, and say which one leads",
		Long: `Lists the nodes as this one sees them, which it can do even without a majority. POSITION is the last
record of the log that a node has applied. The leader adds one each second, so followers may be a
little behind it.`,
		Example: "  umsd cluster status",
		Args:    cli.Args(0, 0),
		RunE:    s.Operate(s.status),
	}, {
		Use:   "leave [NODE]",
		Short: "Take this node, or another, out of the cluster",
		Long: `Moves a node's share of the data to the others, and then stops it for good. NODE is a name from
"cluster status"; give it to see off a machine that has died. Three working nodes must remain.
The command returns when the node has left. If it is interrupted, the leaving goes on.`,
		Example: `  umsd cluster leave
  umsd cluster leave 10.0.0.3:4643`,
		Args: cli.Args(0, 1),
		RunE: s.Operate(s.leave),
	}}
}

type statusResult struct {
	Node      string        `json:"node"`
	Role      wire.NodeRole `json:"role"`
	Position  uint64        `json:"position"`
	Hash      string        `json:"hash"`
	Endpoints []string      `json:"endpoints"`
	Version   string        `json:"version,omitempty"`
	Format    int           `json:"format"`
	Trouble   string        `json:"trouble,omitempty"`
	Leaving   bool          `json:"leaving,omitempty"`
	Self      bool          `json:"self"`
}

func (r statusResult) row() []string {
	var notes []string
	if r.Self {
		notes = append(notes, "this node")
	}
	if r.Leaving {
		notes = append(notes, "leaving")
	}
	if r.Trouble != "" {
		notes = append(notes, r.Trouble)
	}
	return []string{r.Node, string(r.Role), strconv.FormatUint(r.Position, 10), strings.Join(r.Endpoints, " "), r.Version, strings.Join(notes, "; ")}
}

func list(ctx context.Context, node wire.Caller) ([]wire.NodeStatus, error) {
	all, err := wire.ClusterStatus.Call(ctx, node, wire.Nothing{})
	if errors.Is(err, wire.UnknownOp) {
		return nil, errors.New("this server is not a cluster; `umsd cluster init` makes it one")
	}
	return all, err
}

func (s Commands) status(ctx context.Context, node wire.Caller, _ []string) error {
	all, err := list(ctx, node)
	if err != nil {
		return err
	}
	var results []statusResult
	for _, n := range all {
		results = append(results, statusResult{n.Name, n.Role, n.Position, n.Hash.String(), n.Endpoints, n.Version, n.Format, n.Trouble, n.Leaving, n.Self})
	}
	err = cli.Table(s.Shell, results, "NODE ROLE POSITION CLIENTS VERSION NOTE", statusResult.row)
	if !slices.ContainsFunc(all, func(n wire.NodeStatus) bool { return n.Role == wire.Leader }) {
		s.Notef("No node leads, so mail waits. A new cluster needs three nodes running, and any other a majority; each node's log says what it waits for.")
	}
	return err
}

func (s Commands) leave(ctx context.Context, node wire.Caller, args []string) error {
	all, err := list(ctx, node)
	if err != nil {
		return err
	}
	name := all[slices.IndexFunc(all, func(n wire.NodeStatus) bool { return n.Self })].Name
	if len(args) > 0 {
		if name, err = settings.NodeName(args[0]); err != nil {
			return cli.Usagef("%.80q is not the name of a node; `umsd cluster status` lists them", args[0])
		}
	}
	if _, err := wire.DismissNode.Call(ctx, node, name); err != nil {
		return err
	}
	s.Notef("Moving the data of %s to the other nodes.", name)
	for failures := 0; !cluster.HasLeft(s.Dir()) && slices.ContainsFunc(all, func(n wire.NodeStatus) bool { return n.Name == name }); {
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(250 * time.Millisecond):
		}
		// A node that has left stops answering a moment before it has noted why.
		if now, err := list(ctx, node); err == nil {
			all, failures = now, 0
		} else if failures++; failures > 120 {
			return fmt.Errorf("lost sight of the cluster; `umsd cluster status` on another node shows whether %s has left: %w", name, err)
		}
	}
	return cli.Print(s.Shell, struct {
		Left string `json:"left"`
	}{name}, name+" has left; its data directory can be deleted")
}
