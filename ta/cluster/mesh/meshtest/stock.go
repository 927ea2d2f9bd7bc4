package meshtest

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"example.org/ums/internal/check"
)

// The logins of a stock cluster. A client that gives none is in the account with JetStream.
const (
	StockUser           = "ums"
	StockPassword       = "ums-password"
	StockSystemUser     = "system"
	StockSystemPassword = "system-password"
)

// stockFile is the configuration that docs/cluster-network.md asks for.
const stockFile = `
server_name: stock%d
listen: "127.0.0.1:-1"
max_payload: 2MB
jetstream {
  store_dir: %q
  sync_interval: always
}
cluster { name: stock, listen: %q, routes: [%s] }
accounts {
  ums { jetstream: enabled, users: [{user: ` + StockUser + `, password: "` + StockPassword + `"}] }
  system { users: [{user: ` + StockSystemUser + `, password: "` + StockSystemPassword + `"}] }
}
system_account: system
no_auth_user: ` + StockUser + "\n"

// Stock is a cluster of plain NATS servers, each set up by a file alone.
type Stock []*server.Server

// StartStock starts three in this process. Edit, if given, rewrites each one's
// file. It returns once they have routes, when JetStream may have no leader yet.
func StartStock(t testing.TB, edit func(number int, file string) string) Stock {
	t.Helper()
	for range 5 { // Someone may take a port between its choice and its use.
		if stock, ok := tryStock(t, edit); ok {
			check.Eventually(t, "the servers have routes", func() bool {
				return stock[0].NumRemotes() == 2 && stock[1].NumRemotes() == 2 && stock[2].NumRemotes() == 2
			})
			return stock
		}
	}
	t.Fatal("no stock cluster would start")
	return nil
}

func tryStock(t testing.TB, edit func(int, string) string) (stock Stock, ok bool) {
	addresses := []string{freeAddress(t), freeAddress(t), freeAddress(t)}
	routes := `"nats://` + strings.Join(addresses, `", "nats://`) + `"`
	for number, address := range addresses {
		dir := t.TempDir()
		path, file := filepath.Join(dir, "nats.conf"), fmt.Sprintf(stockFile, number, dir, address, routes)
		if edit != nil {
			file = edit(number, file)
		}
		check.OK(t, os.WriteFile(path, []byte(file), 0o600))
		options := check.Must(server.ProcessConfigFile(path))(t)
		options.NoSigs, options.NoLog = true, true
		s := check.Must(server.NewServer(options))(t)
		t.Cleanup(Stock{s}.Stop)
		s.Start()
		if stock = append(stock, s); !s.ReadyForConnections(20 * time.Second) {
			stock.Stop()
			return nil, false
		}
	}
	return stock, true
}

// URLs returns where clients reach the servers.
func (s Stock) URLs() (urls []string) {
	for _, each := range s {
		urls = append(urls, each.ClientURL())
	}
	return urls
}

// Stop stops the servers.
func (s Stock) Stop() {
	for _, each := range s {
		each.Shutdown()
		each.WaitForShutdown()
	}
}
