package listbook

import (
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// roomy is as much of a store as subscribing needs.
type roomy struct{ Store }

func (roomy) Spend(keys.Name, int64) error   { return nil }
func (roomy) Remind(tism.Time, keys.Address) {}
func (roomy) Wake()                          {}

func TestSubscribersAndTheOwnersRequestsAreCapped(t *testing.T) {
	const dev = "dev@a.example"
	db := check.Must(kv.Open(filepath.Join(t.TempDir(), "db"), nil))(t)
	defer db.Close()
	bolt := check.Must(db.Begin(true))(t)
	defer bolt.Rollback() //nolint:errcheck // Nothing is to be kept.
	check.OK(t, kv.Run(bolt, nil, func(tx *kv.Tx) error {
		b := Book{Tx: tx, Now: tism.At(time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)), Store: roomy{}}
		b.put(wire.List{MailingList: target.MailingList{Address: dev}, Owner: "alice"})
		step := func(by keys.Name, step wire.Step, n int) error {
			return check.Err(b.Subscribe(by, wire.Subscription{List: dev, Address: fmt.Sprintf("n%d@c.example", n), Step: step}))
		}
		for n := range maxSubscribers {
			if n > 0 && n%perOwner == 0 {
				check.Is(t, "one more request that day", step("alice", wire.Ask, n), wire.Full)
				b.Now = b.Now.Add(24 * time.Hour)
			}
			check.OK(t, step("alice", wire.Ask, n))
			check.OK(t, step("", wire.Confirm, n))
		}
		b.Now = b.Now.Add(24 * time.Hour)
		check.Is(t, "one more subscriber", step("alice", wire.Ask, maxSubscribers), wire.TooLarge)
		check.OK(t, step("alice", wire.Leave, 0))
		return step("alice", wire.Ask, maxSubscribers)
	}))
}
