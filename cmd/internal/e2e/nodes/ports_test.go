package nodes

import (
	"bufio"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"example.org/ums/cmd/internal/e2e/rig"
	"example.org/ums/internal/check"
	"example.org/ums/ta/discover/discovertest"
)

func TestMain(m *testing.M) { rig.Main(m) }

// node has one gateway's port, which no other node has.
type node struct {
	*rig.Server
	gateway, greeting string
	port, metrics     string
}

func (n *node) start() {
	n.Process = n.Start("serve", "--"+n.gateway, n.port, "--metrics", n.metrics)
}

func (n *node) awaitGreeting(want string) {
	n.T.Helper()
	rig.Await(n.T, n.gateway+" greets with "+want, func() bool {
		conn, err := net.Dial("tcp", n.port)
		if err != nil {
			return false
		}
		defer conn.Close()
		check.OK(n.T, conn.SetDeadline(time.Now().Add(time.Minute)))
		line, _ := bufio.NewReader(conn).ReadString('\n')
		return strings.HasPrefix(line, want)
	})
}

// get returns the status and the page, or nothing if the node does not listen yet.
func (n *node) get(path string) string {
	response, err := http.Get("http://" + n.metrics + path)
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	return fmt.Sprintf("%d %s", response.StatusCode, check.Must(io.ReadAll(response.Body))(n.T))
}

func (n *node) awaitPage(path, part string) {
	n.T.Helper()
	rig.Await(n.T, path+" has "+part, func() bool { return strings.Contains(n.get(path), part) })
}

func newNodes(t *testing.T) []*node {
	nodes := []*node{{gateway: "mx", greeting: "220 "}, {gateway: "imap", greeting: "* OK"}, {gateway: "nntp", greeting: "20"}}
	first := rig.NewServer(t, "a.example")
	first.UseStub(discovertest.Start(t))
	for i, server := range grow(first) {
		nodes[i].Server, nodes[i].port, nodes[i].metrics = server, rig.FreeAddress(t), rig.FreeAddress(t)
	}
	return nodes
}

func TestEachNodeServesItsOwnPortsWhileThereIsALeader(t *testing.T) {
	nodes := newNodes(t)
	for _, n := range nodes {
		stopped := n.Start("status")
		stopped.Fails(1, "is not running; start it")
	}

	mx := nodes[0]
	mx.start()
	mx.awaitPage("/readyz", "503 ")
	mx.awaitGreeting("421 ")

	for _, n := range nodes[1:] {
		n.start()
	}
	for _, n := range nodes {
		n.awaitPage("/readyz", "200 ready")
		n.awaitGreeting(n.greeting)
		n.Ready().Signal(syscall.SIGHUP)
		rig.Await(t, "the settings are reloaded", func() bool { return strings.Contains(n.Stderr.String(), "settings reloaded") })
	}

	var leader *node
	rig.Await(t, "a node leads", func() bool {
		for _, n := range nodes {
			if strings.Contains(n.get("/metrics"), "\nums_cluster_leader 1\n") {
				leader = n
			}
		}
		return leader != nil
	})
	leader.Stop()
	for _, n := range nodes {
		if n != leader {
			n.awaitGreeting(n.greeting)
		}
	}
}
