package cluster

import (
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"example.org/ums/cmd/internal/e2e/campaign"
	"example.org/ums/cmd/internal/e2e/campaign/faults"
	"example.org/ums/cmd/internal/e2e/campaign/topology"
	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
)

const stockSettings = `
server_name: n%d
listen: %s
max_payload: 2MB
jetstream {
	store_dir: %q
	sync_interval: %s
}
cluster {
	name: stock
	listen: %s
	routes: [nats://%s]
}
accounts {
	UMS { jetstream: enabled, users: [{user: ums, password: secret}] }
	SYS { users: [{user: system, password: secret}] }
}
system_account: SYS
`

// stock is three processes of nats-server as its makers release it.
type stock struct {
	t                     *testing.T
	program               string
	clients, routes, dirs []string
	running               [3]*rig.Process
}

func newStock(t *testing.T) *stock {
	s := &stock{t: t, program: filepath.Join(t.TempDir(), "nats-server")}
	build := exec.Command("go", "build", "-race=false", "-buildvcs=false", "-o", s.program, "github.com/nats-io/nats-server/v2")
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("building nats-server: %v\n%s", err, output)
	}
	for range s.running {
		s.clients, s.routes, s.dirs = append(s.clients, rig.FreeAddress(t)), append(s.routes, rig.FreeAddress(t)), append(s.dirs, t.TempDir())
	}
	return s
}

// start starts one server, in the place of any that runs.
func (s *stock) start(i int, syncInterval string) {
	if s.running[i] != nil {
		s.running[i].Kill()
	}
	settings := fmt.Sprintf(stockSettings, i, s.clients[i], s.dirs[i], syncInterval, s.routes[i], strings.Join(s.routes, ", nats://"))
	s.running[i] = rig.Start(s.t, exec.Command(s.program, "-c", rig.WriteFile(s.t, "nats.conf", settings)))
}

// await returns once every server answers the system account at each.
func (s *stock) await() {
	for _, address := range s.clients {
		rig.Await(s.t, "the NATS servers have met", func() bool {
			conn, err := nats.Connect(address, nats.UserInfo("system", "secret"), nats.NoReconnect())
			if err != nil {
				return false
			}
			defer conn.Close()
			return len(conn.Servers()) == len(s.clients)
		})
	}
}

// logIn gives a server's settings the login of a NATS user, under names with a prefix.
func logIn(t *testing.T, dir, prefix, user string) {
	(&rig.Server{T: t, Dir: dir}).Configure("[cluster]", "[cluster]",
		fmt.Sprintf("%suser = %q", prefix, user), fmt.Sprintf("%spassword_file = %q", prefix, rig.WriteFile(t, "password", "secret\n")))
}

func TestOnStockNATS(t *testing.T) {
	t.Parallel()
	chance, servers := rig.Seeded(t), newStock(t)
	urls := strings.Join(servers.clients, ",")

	// The default is to sync every two minutes.
	for i := range servers.running {
		servers.start(i, "2m")
	}
	servers.await()
	refused := rig.NewServer(t, "c.example")
	refuses := func(why string) {
		founding := refused.Start("cluster", "init", "--cluster", rig.FreeAddress(t), "--nats", urls)
		founding.Fails(1, why)
		rig.WantContains(t, founding.Stderr.String(), "sync_interval: always")
		check.Is(t, "looking for a node's files", check.Err(os.Stat(filepath.Join(refused.Dir, "cluster"))), os.ErrNotExist)
	}
	logIn(t, refused.Dir, "nats_", "ums")
	refuses("--nats-syncs-always")
	logIn(t, refused.Dir, "nats_system_", "system")
	refuses("confirms writes before they are on disk; set")

	for i := range servers.running {
		servers.start(i, "always")
	}
	s := newSiege(t)
	logIn(t, s.cluster.Site.Dir, "nats_", "ums")
	logIn(t, s.cluster.Site.Dir, "nats_system_", "system")
	servers.await()
	s.wage(t, []faults.Kind{
		s.againstLeader(kill),
		s.kind("kill a NATS server", func(_ []*topology.Node, chance *rand.Rand, last func()) error {
			victim := chance.IntN(len(servers.running))
			servers.running[victim].Kill()
			last()
			err := s.exchange()
			servers.start(victim, "always")
			servers.await()
			return err
		}),
	}, campaign.Messages()/5, chance, "--nats", urls)
}
