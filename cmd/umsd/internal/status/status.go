// Package status has `umsd status`.
package status

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/server"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
)

// Commands has the one method that returns it.
type Commands struct{ *server.Server }

type statusResult struct {
	Domain      keys.Domain `json:"domain"`
	Running     bool        `json:"running"`
	Since       time.Time   `json:"since,omitzero"`
	Endpoints   []string    `json:"endpoints"`
	Connections int         `json:"connections"`
	Users       int         `json:"users"`
	Peers       int         `json:"peers"`
	Targets     int         `json:"targets"`
	Queued      int         `json:"queued"`
	Used        int64       `json:"used"`
	Cached      int64       `json:"cached"`
	Free        int64       `json:"free"`
	Crowded     bool        `json:"disk_full"`
	treeStatus
	Router    wire.Routing         `json:"router"`
	Directory wire.DirectoryStatus `json:"directory"`
	Offer     offerStatus          `json:"mirror_offer,omitzero"`
}

// Status returns `umsd status`.
func (s Commands) Status() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Say whether the server is running, and what it holds", Example: "  umsd status",
		Args: cli.Args(0, 0),
		RunE: s.Operate(func(ctx context.Context, agent wire.Caller, _ []string) error {
			o, err := wire.Report.Call(ctx, agent, wire.Nothing{})
			if err != nil {
				return err
			}
			result := statusResult{
				Domain: o.Link.Domain, Running: o.Started != 0, Endpoints: o.Link.Endpoints, Connections: o.Connections,
				Users: o.Users, Peers: o.Peers, Targets: o.Targets, Queued: o.Queued, Used: o.Used, Cached: o.Cached, Free: o.Free, Crowded: o.Crowded,
				treeStatus: newTreeStatus(o.Tree, o.Census), Router: o.Routing, Directory: o.Directory,
				Offer: offerStatus{o.Offer.Total, o.Offer.Each, o.OfferTaken},
			}
			state := "stopped; start it with `umsd serve`"
			if result.Running {
				result.Since = o.Started.Std()
				state = fmt.Sprintf("running since %s, with %s", cli.Time(result.Since), cli.Count(o.Connections, "connection"))
			}
			disk := cli.Bytes(o.Free)
			if o.Crowded {
				disk += ", less than the headroom: new mail waits until there is room"
			}
			return cli.Print(s.Shell, result, append([]string{
				cli.Field("Domain", string(result.Domain)),
				cli.Field("State", state),
				cli.Field("Addresses", strings.Join(result.Endpoints, " ")),
				cli.Field("Users", strconv.Itoa(o.Users)),
				cli.Field("Peers", strconv.Itoa(o.Peers)),
				cli.Field("Queued", strconv.Itoa(o.Queued)),
				cli.Field("Stored", fmt.Sprintf("%s in %s, and %s cached", cli.Bytes(o.Used), cli.Count(o.Targets, "target"), cli.Bytes(o.Cached))),
				cli.Field("Free disk", disk),
			}, slices.Concat(result.lines(), routingLines(o.Routing), directoryLines(o.Directory, result.Running), result.Offer.lines())...)...)
		}),
	}
}
