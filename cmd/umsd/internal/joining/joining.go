// Package joining has the commands that make nodes: cluster init, link and join.
package joining

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/sheet"
	"example.org/ums/internal/durable"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/discover"
)

const settingsFile = "umsd.toml"

// Server is what the commands need of umsd.
type Server struct {
	*cli.Shell
	// Dir returns the data directory.
	Dir func() string
	// Read returns the settings in the data directory, and Parse those in a
	// text that is to take their place.
	Read  func() (Settings, error)
	Parse func(text string) (Settings, error)
	// Template returns the commented settings of a new server. Either address may be empty.
	Template func(domain keys.Domain, listen, advertise string) (string, error)
}

// Settings are those that bear on a node.
type Settings struct {
	Text   string
	Domain keys.Domain
	// Address is the node's name, if it has one.
	Address string
	// Named has the paths of the files that the settings name.
	Named []string
	// External reads the files that lead to an external cluster. It gives nil if none is named.
	External func() (*mesh.External, error)
}

// Commands returns the three.
func Commands(s Server) []*cobra.Command {
	return []*cobra.Command{s.initCommand(), s.linkCommand(), s.joinCommand()}
}

// addresses are the flags that say where a node is.
type addresses struct{ name, listen string }

func (a *addresses) addFlags(command *cobra.Command) {
	command.Flags().StringVar(&a.name, "cluster", "", "the `HOST:PORT` at which the other nodes reach this one, and its name for good")
	command.Flags().StringVar(&a.listen, "cluster-listen", "", "the `HOST:PORT` to listen on for them, if that differs, as behind NAT")
}

func (a *addresses) settings() ([]sheet.Setting, error) {
	if a.name == "" {
		return nil, cli.Usagef("a node needs the address at which the others reach it, as in --cluster 10.0.0.1:4643")
	}
	var err error
	if a.name, err = Name(a.name); err != nil {
		return nil, cli.Usagef("--cluster: %w", err)
	}
	all := []sheet.Setting{{Section: "cluster", Name: "address", Value: a.name}}
	if a.listen != "" {
		all = append(all, sheet.Setting{Section: "cluster", Name: "listen", Value: a.listen})
	}
	return all, nil
}

// Name gives a node's address the one spelling by which the cluster knows it.
func Name(address string) (string, error) {
	name := strings.ToLower(strings.TrimSpace(address))
	host, port, _ := net.SplitHostPort(name)
	if discover.CheckEndpoint(name) != nil || isWildcard(host) {
		return "", fmt.Errorf("%.80q is not an address at which other machines can reach this one; write one like 10.0.0.1:4643", address)
	}
	if ip, err := netip.ParseAddr(host); err == nil {
		host = ip.Unmap().String()
	}
	return net.JoinHostPort(strings.TrimSuffix(host, "."), port), nil
}

func isWildcard(host string) bool {
	ip, _ := netip.ParseAddr(host)
	return host == "" || ip.IsUnspecified()
}

func (s Server) revise(text string, changes []sheet.Setting) (Settings, error) {
	text, err := sheet.Change(text, changes...)
	if err != nil {
		return Settings{}, fmt.Errorf("%s: %w", filepath.Join(s.Dir(), settingsFile), err)
	}
	return s.Parse(text)
}

// save writes through a symbolic link, as from a directory under /etc.
func save(dir, text string) error {
	path := filepath.Join(dir, settingsFile)
	target, _ := filepath.EvalSymlinks(path)
	return durable.WriteFile(cmp.Or(target, path), []byte(text))
}

// Detach takes a node's address out of the settings in a directory that was
// restored from its backup, which leaves a single server.
func Detach(dir string) error {
	saved, err := os.Open(filepath.Join(dir, settingsFile))
	if errors.Is(err, os.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer saved.Close()
	text, err := io.ReadAll(cli.Text(saved))
	if err != nil {
		return err
	}
	changed, err := sheet.Change(string(text), sheet.Setting{Section: "cluster", Name: "address"})
	if err != nil || changed == string(text) {
		return nil // Settings that need a hand are no reason to refuse a restore; serve names the line.
	}
	return save(dir, changed)
}
