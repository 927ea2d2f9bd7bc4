package mtasts

import (
	"context"
	"crypto/x509"
	"encoding/json"
	"errors"
	"io/fs"
	"log/slog"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"example.org/ums/internal/durable"
	"example.org/ums/keys"
)

const (
	// A policy is fetched again this often, so that whoever blocks the fetch
	// has to do so for the whole of its life (section 10.2).
	refreshAfter = 24 * time.Hour
	// retryAfter spares a site that is down, and the mail that waits for it.
	retryAfter = 5 * time.Minute
)

// Config says where a [Cache] keeps policies, and how it reaches the network.
type Config struct {
	// Dir is the cache's own, and is made when there is something to keep.
	Dir      string
	Resolver *net.Resolver
	// Dial is given addresses that strangers chose.
	Dial func(ctx context.Context, network, address string) (net.Conn, error)
	// Roots vouch for the sites; nil means the system's.
	Roots *x509.CertPool
	// HTTPSPort is where policies are fetched; 0 means 443.
	HTTPSPort uint16
	Now       func() time.Time
	Log       *slog.Logger
}

// Cache keeps other domains' policies on disk, a file to each. It is safe for
// concurrent use, and needs no closing.
type Cache struct {
	config Config
	https  *http.Transport
	// turns lets one caller at a time refresh a domain.
	turns  singleflight.Group
	sweeps rate.Sometimes
}

// NewCache touches neither the disk nor the network.
func NewCache(config Config) *Cache {
	return &Cache{config: config, https: newTransport(config), sweeps: rate.Sometimes{Interval: refreshAfter}}
}

// entry is the content of a domain's file.
type entry struct {
	Policy  Policy
	Fetched attempt
	Failed  attempt `json:",omitzero"`
}

// attempt is a fetch of the policy that was announced with ID.
type attempt struct {
	ID string
	At time.Time
}

func (a attempt) within(span time.Duration, now time.Time) bool { return now.Sub(a.At) < span }

// inForce returns the policy, unless it has expired.
func (e entry) inForce(now time.Time) Policy {
	if !e.Fetched.within(e.Policy.MaxAge, now) {
		return Policy{}
	}
	return e.Policy
}

// due reports whether to fetch a policy that is announced with id.
func (e entry) due(id string, now time.Time) bool {
	fresh := e.Fetched.ID == id && e.Fetched.within(min(refreshAfter, e.Policy.MaxAge/2), now)
	resting := e.Failed.ID == id && e.Failed.within(retryAfter, now)
	return id != "" && !fresh && !resting
}

// Policy returns the policy in force for a domain. One that was seen before
// holds until it expires or is replaced, whatever becomes of its DNS record or
// its site (section 3.3). An error leaves the question open: the mail must wait.
func (c *Cache) Policy(ctx context.Context, domain keys.Domain) (Policy, error) {
	if err := domain.Check(); err != nil {
		return Policy{}, err
	}
	policy, err, _ := c.turns.Do(string(domain), func() (any, error) { return c.refresh(ctx, domain) })
	return policy.(Policy), err
}

func (c *Cache) refresh(ctx context.Context, domain keys.Domain) (Policy, error) {
	known, err := c.read(domain)
	if err != nil {
		return Policy{}, err
	}
	now, id := c.config.Now(), c.announced(ctx, domain)
	if !known.due(id, now) {
		return known.inForce(now), ctx.Err()
	}
	policy, err := c.fetch(ctx, domain)
	switch {
	case ctx.Err() != nil:
		return Policy{}, ctx.Err()
	case err != nil:
		c.config.Log.Warn("an MTA-STS policy could not be fetched", "domain", domain, "error", err)
		known.Failed, policy = attempt{id, now}, known.inForce(now)
	default:
		known = entry{Policy: policy, Fetched: attempt{id, now}}
	}
	if err := c.write(domain, known); err != nil {
		c.config.Log.Warn("an MTA-STS policy could not be kept", "domain", domain, "error", err)
	}
	return policy, nil
}

// read takes a damaged file for none, as the next fetch mends it.
func (c *Cache) read(domain keys.Domain) (entry, error) {
	data, err := os.ReadFile(filepath.Join(c.config.Dir, string(domain)))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return entry{}, err
	}
	var known entry
	if whole := json.Unmarshal(data, &known) == nil; !whole {
		known = entry{}
	}
	return known, nil
}

func (c *Cache) write(domain keys.Domain, known entry) error {
	data, err := json.Marshal(known)
	if err := errors.Join(err, durable.MkdirAll(c.config.Dir)); err != nil {
		return err
	}
	c.sweeps.Do(c.sweep)
	return durable.WriteFile(filepath.Join(c.config.Dir, string(domain)), data)
}

// sweep removes the files that are older than any policy may be.
func (c *Cache) sweep() {
	files, _ := os.ReadDir(c.config.Dir)
	for _, file := range files {
		if info, err := file.Info(); err == nil && c.config.Now().Sub(info.ModTime()) > longestAge*time.Second {
			os.Remove(filepath.Join(c.config.Dir, file.Name()))
		}
	}
}
