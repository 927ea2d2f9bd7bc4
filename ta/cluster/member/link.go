package member

import (
	"cmp"
	"errors"
	"fmt"

	"example.org/ums/internal/linktext"
	"example.org/ums/keys"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/internal/seed"
)

// maxNodes bounds the addresses that a new node starts from.
const maxNodes = 32

// Cluster is what all nodes of a cluster know. Whoever has it can act as the
// target agent.
type Cluster struct {
	Domain keys.Domain `cbor:"1,keyasint"`
	// Secret admits a node, and seals what passes between nodes.
	Secret keys.Secret `cbor:"2,keyasint"`
	// Seed is the secret of the agent's key file. A new node listens under that
	// key before it has the file.
	Seed keys.Secret `cbor:"3,keyasint"`
	// Nodes are the names of some nodes, by which a new one finds the rest.
	Nodes []string `cbor:"4,keyasint"`
}

// Agent returns the key by which users and peers know every node.
func (c Cluster) Agent() keys.Signer { return seed.Agent(c.Seed) }

// Operator returns the key with which the operator's commands log in.
func (c Cluster) Operator() keys.Signer { return seed.Operator(c.Seed) }

func (c Cluster) check() error {
	if c.Secret.IsZero() || c.Seed.IsZero() {
		return errors.New("a secret is missing")
	}
	if len(c.Nodes) == 0 || len(c.Nodes) > maxNodes {
		return fmt.Errorf("it must name 1 to %d nodes", maxNodes)
	}
	for _, node := range c.Nodes {
		if err := discover.CheckEndpoint(node); err != nil {
			return err
		}
	}
	return c.Domain.Check()
}

// Link lets any number of nodes join a cluster. It is a secret.
type Link struct {
	Version keys.Version `cbor:"0,keyasint"`
	Cluster Cluster      `cbor:"1,keyasint"`
	// Format is that of the cluster's store when the link was made.
	Format int `cbor:"2,keyasint"`
	// Settings are those of the node that made the link, in TOML.
	Settings string `cbor:"3,keyasint,omitempty"`
}

// ParseLink reads the form that Text writes.
func ParseLink(text string) (Link, error) {
	var link Link
	if err := linktext.Parse(linktext.Cluster, text, &link); err != nil {
		return Link{}, err
	}
	if link.Version > keys.Current {
		return Link{}, fmt.Errorf("this cluster link has format %d and this umsd reads format %d; use the newer umsd", link.Version, keys.Current)
	}
	if err := cmp.Or(link.Version.Check(), link.Cluster.check()); err != nil {
		return Link{}, fmt.Errorf("this cluster link is of no use: %w; get another with `umsd cluster link`", err)
	}
	return link, nil
}

// Text spells the link for a person to pass on.
func (l Link) Text() (string, error) {
	l.Cluster.Nodes = l.Cluster.Nodes[:min(len(l.Cluster.Nodes), maxNodes)]
	text := linktext.Format(linktext.Cluster, l)
	// A mail program may add a line break and a quote mark to every 60 letters.
	if len(text) > linktext.MaxLength*9/10 {
		return "", errors.New("the settings are too long to fit in a link; shorten their longest lists for now")
	}
	return text, nil
}
