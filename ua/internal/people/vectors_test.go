package people

import (
	"path/filepath"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/internal/formattest"
	"example.org/ums/internal/kv"
	"example.org/ums/keys"
	"example.org/ums/target"
	"example.org/ums/ua/internal/cachefile"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/state"
)

// A device that derived other targets than the vectors say would not find the
// mail of an account that another version made.
func TestAnAccountsTargetsAreThoseOfTheVectors(t *testing.T) {
	checked := 0
	formattest.Run(t, "../../../../target/testdata/targets.txt", func(v formattest.Vector) {
		if !v.Has("label") {
			return
		}
		account, _ := check.Sure(keys.ParsePhrase(v.Text("phrase"))).Root().Account(1)
		self := check.Sure(replica.NewSelf(keyring.Ring{Share: keyring.Share{Account: account}}, time.Now))
		derived := map[string]*target.Access{"own": self.Own, "inbox": self.Inbox, "state log": self.StateLog}
		if v.Text("label") == "contact mailbox" {
			check.Is(v, "the transaction", cachefile.New(filepath.Join(v.TempDir(), "cache"), keys.NewSecret()).Update(func(db *kv.Tx) error {
				tx, alice := Tx{replica.Begin(db, self)}, keys.Address("alice@a.example")
				tx.Index = noMessages{}
				pins.Set(tx.State, state.Row(alice), keys.Public(v.Bytes("context")))
				tx.Block(alice) // That starts generation 1.
				derived["contact mailbox"], _ = tx.mailboxOf(alice)
				return nil
			}, func() {}), nil)
		}
		v.WantText("id", derived[v.Text("label")].ID.String())
		checked++
	})
	check.Equal(t, "vectors checked", checked, 4)
}

// noMessages is the index of an account that has none.
type noMessages struct{ replica.Index }

func (noMessages) Reconsider(keys.Address) {}
