package joining

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/umsd/internal/settings"
	"example.org/ums/cmd/umsd/internal/sheet"
	"example.org/ums/keys"
	"example.org/ums/ta/cluster"
	"example.org/ums/ta/cluster/member"
	"example.org/ums/ta/cluster/mesh"
	"example.org/ums/ta/datadir"
	"example.org/ums/ta/store"
)

// founding is what a new cluster is told.
type founding struct {
	addresses
	nats        []string
	syncsAlways bool
	undo        bool
}

func (s Commands) initCommand() *cobra.Command {
	var f founding
	command := &cobra.Command{
		Use:   "init --cluster HOST:PORT",
		Short: "Make a stopped server the first node of a cluster",
		Long: `Makes this server, with all its data, the first node of a cluster, and prints the secret link with
which others join. The server must be stopped, and serves again once three nodes run. If it is
interrupted, run it again. Until three nodes have met, you can also run it with another address, or
with --undo to have the single server back. Nodes that have joined must then be emptied.

The nodes carry their own NATS, unless --nats names a cluster of yours. Put the login for that under
[cluster] in umsd.toml first. Its servers need "sync_interval: always" and "max_payload: 2MB".`,
		Example: `  umsd cluster init --cluster 10.0.0.1:4643
  umsd cluster init --cluster 10.0.0.1:4643 --nats tls://n1:4222,tls://n2:4222 --nats-syncs-always`,
		Args: cli.Args(0, 0),
		RunE: func(command *cobra.Command, _ []string) error {
			if f.undo {
				return s.undo()
			}
			if err := s.found(command.Context(), f); err != nil {
				return err
			}
			if err := s.printLink(); err != nil {
				return err
			}
			s.Notef("Next: `umsd cluster join` on at least two other machines, and `umsd serve` on all.")
			return nil
		},
	}
	f.addFlags(command)
	command.Flags().StringSliceVar(&f.nats, "nats", nil, "use the NATS cluster at these `URLs`, in place of an embedded one")
	command.Flags().BoolVar(&f.syncsAlways, "nats-syncs-always", false, "give your word that each of its servers has sync_interval: always")
	command.Flags().BoolVar(&f.undo, "undo", false, "make it a single server again, if its cluster has yet to form")
	command.MarkFlagsMutuallyExclusive("undo", "cluster")
	return command
}

func (f *founding) settings() ([]sheet.Setting, error) {
	all, err := f.addresses.settings()
	if len(f.nats) > 0 {
		all = append(all, sheet.Setting{Section: "cluster", Name: "nats", Value: f.nats})
	}
	if f.syncsAlways {
		all = append(all, sheet.Setting{Section: "cluster", Name: "nats_syncs_always", Value: true})
	}
	return all, err
}

// found writes the settings first, after which no server starts here alone,
// and the member file last, before which none starts as a node.
func (s Commands) found(ctx context.Context, f founding) error {
	dir := s.Dir()
	old, err := s.Settings()
	if err != nil {
		return err
	}
	f.name = cmp.Or(f.name, old.Cluster.Address.String())
	changes, err := f.settings()
	if err != nil {
		return err
	}
	own, err := settings.Revise(s.Dir(), old.Text(), changes)
	if err != nil {
		return err
	}
	switch _, err := member.Read(dir); {
	case err == nil && own.Text() != old.Text():
		if err := s.disband(old); err != nil {
			return err
		}
	case !errors.Is(err, member.ErrNotMember), hasRun(dir):
		return err
	}
	seed, err := datadir.Seed(dir)
	if err != nil {
		return err
	}
	m := member.Member{
		Version: keys.Current, Name: f.name, Founder: true,
		Cluster: member.Cluster{Domain: own.Domain.Name(), Secret: keys.NewSecret(), Seed: seed, Nodes: []string{f.name}},
	}
	for _, step := range []func() error{
		func() error { return checkStopped(dir) },
		func() error { return tryExternal(ctx, dir, own, m.Mesh(dir, nil)) },
		func() error { return settings.Save(dir, own.Text()) },
		func() error { return checkStopped(dir) },
		func() error { return cluster.Found(dir) },
	} {
		if err := step(); err != nil {
			return err
		}
	}
	return m.Write(dir)
}

func (s Commands) undo() error {
	own, err := s.Settings()
	if err == nil {
		err = s.disband(own)
	}
	if err == nil {
		err = settings.Detach(s.Dir())
	}
	if err == nil {
		s.Notef("%s is a single server again. Next: `umsd serve`.", s.Dir())
	}
	return err
}

// disband deletes what makes a founder a node, unless any of its data may have gone
// into JetStream. On an external cluster that cannot be seen from here.
func (s Commands) disband(own settings.Settings) error {
	dir := s.Dir()
	m, err := member.Read(dir)
	if err != nil {
		return err
	}
	lock, err := member.Lock(dir)
	if err != nil {
		return fmt.Errorf("%w; stop the node, and run this again", err)
	}
	defer lock.Close()
	external, err := own.Cluster.External(dir)
	if err != nil {
		return err
	}
	streams, _ := fs.Glob(os.DirFS(dir), member.Dir+"/jetstream/*/streams/*")
	if !m.Founder || external != nil || len(streams) > 0 || !cluster.IsFounding(dir) {
		return fmt.Errorf("%s is the node %s of a cluster, which may hold data that it lacks, so it must stay so; "+
			"to go back to one machine, restore a backup or what `umsd cluster salvage` gives", dir, m.Name)
	}
	// Whatever an interruption leaves is then as after an interrupted init.
	if err := os.RemoveAll(filepath.Join(dir, member.Dir, "jetstream")); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(dir, member.Dir))
}

// hasRun reports whether a directory has served as a node with an embedded server.
func hasRun(dir string) bool {
	_, err := os.Stat(filepath.Join(dir, member.Dir, "jetstream"))
	return err == nil
}

// checkStopped tries the lock that bbolt holds on an open store.
func checkStopped(dir string) error {
	lock := flock.New(filepath.Join(dir, store.File), flock.SetFlag(os.O_RDONLY))
	if alone, err := lock.TryLock(); err != nil {
		return err
	} else if !alone {
		return fmt.Errorf("%w; stop the server, and run this again", store.ErrInUse)
	}
	return lock.Close()
}

// tryExternal finds an unfit NATS cluster while the server can still stay as it is.
func tryExternal(ctx context.Context, dir string, own settings.Settings, config mesh.Config) (err error) {
	if config.External, err = own.Cluster.External(dir); config.External == nil || err != nil {
		return err
	}
	m, err := mesh.Open(ctx, config)
	if err == nil {
		m.Close()
	}
	return err
}
