package hosted

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua"
	"example.org/ums/ua/internal/device"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
)

// FirstLabel is that of the password which an account starts with.
const FirstLabel = "default"

// ErrPhrase refuses a phrase that is well formed, and some other's.
var ErrPhrase = errors.New("this is not the organisation's recovery phrase; give the one that `umsd init` showed for this server")

// Add makes a hosted account in one commit, and returns its first password. Dir
// is the server's data directory.
func Add(ctx context.Context, operator wire.Caller, dir string, user wire.AddUserRequest) (keys.Password, error) {
	if err := user.Name.Check(); err != nil {
		return "", wire.Invalid.Wrap(err)
	}
	hosting, err := wire.Organisation.Call(ctx, operator, wire.Nothing{})
	if err != nil {
		return "", err
	}
	phrase := keys.NewPhrase()
	account, identity := phrase.Root().Account(1)
	own := secrets{Account: account, Device: keys.NewSecret()}
	founding, err := replica.Founding(user.Name.At(hosting.Agent.Domain), account, identity)
	if err != nil {
		return "", err
	}
	escrowed, err := hosting.Recovery.Seal(escrowSeal, codec.Encode(escrow{own, phrase}), []byte(user.Name))
	if err != nil {
		return "", err
	}
	password, sealed := own.newPassword(user.Name, FirstLabel)
	_, err = wire.AddHosted.Call(ctx, operator, wire.AddHostedRequest{
		AddUserRequest: user, Founding: *founding, Device: keyring.Ring{Device: own.Device}.Signer().Public(),
		Vault: wire.Vault{Escrow: escrowed, Passwords: []wire.Password{sealed}},
	})
	if err != nil {
		return "", err
	}
	return password, RemoveLeftovers(dir, user.Name)
}

// Account is a hosted account that the organisation's phrase has opened.
type Account struct {
	operator wire.Caller
	name     keys.Name
	secrets  secrets
}

// Recover opens an account with the organisation's phrase, or gives [ErrPhrase].
func Recover(ctx context.Context, operator wire.Caller, name keys.Name, phrase keys.Phrase) (*Account, error) {
	vault, err := wire.Hosted.Call(ctx, operator, name)
	if err != nil {
		return nil, err
	}
	hosting, err := wire.Organisation.Call(ctx, operator, wire.Nothing{})
	if err != nil {
		return nil, err
	}
	key := wire.RecoveryKey(phrase)
	if key.Recipient().Hash() != hosting.Recovery.Hash() {
		return nil, ErrPhrase
	}
	var kept escrow
	plain, err := key.Open(escrowSeal, vault.Escrow, []byte(name))
	if err == nil {
		err = codec.DecodeLoose(plain, &kept)
	}
	if err != nil {
		return nil, fmt.Errorf("the server's copy of the keys of %s is damaged; put its store back from a backup: %w", name, err)
	}
	return &Account{operator, name, kept.Secrets}, nil
}

// NewPassword adds a password, in place of any that has its label.
func (a *Account) NewPassword(ctx context.Context, label string) (keys.Password, error) {
	password, sealed := a.secrets.newPassword(a.name, label)
	if _, err := wire.SetPassword.Call(ctx, a.operator, wire.PasswordRequest{Name: a.name, Password: sealed}); err != nil {
		return "", err
	}
	return password, nil
}

// Dialer connects a device to its server.
type Dialer func(context.Context, keys.Signer) (wire.Line, error)

// Act does for the user what a mail client cannot, such as [ua.Agent.Trust], and
// returns once the server has the change. A running server may hold the account's
// cache, so it syncs one of its own, in a temporary directory within dir.
func (a *Account) Act(ctx context.Context, dir string, dial Dialer, change func(*ua.Agent) error) error {
	return a.aside(dir, func(cache string) error { return a.actIn(ctx, cache, dial, change) })
}

// aside lends a directory within dir for a cache.
func (a *Account) aside(dir string, use func(cache string) error) (err error) {
	cache, err := os.MkdirTemp(dir, actingPrefix(a.name))
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(cache)) }()
	return use(cache)
}

func (a *Account) actIn(ctx context.Context, cache string, dial Dialer, change func(*ua.Agent) error) error {
	agent, err := a.open(ctx, cache, dial)
	if err != nil {
		return err
	}
	defer agent.Close()
	if err := agent.Sync(ctx); err != nil {
		return err
	}
	if err := change(agent); err != nil {
		return err
	}
	return agent.Flush(ctx)
}

func (a *Account) open(ctx context.Context, cache string, dial Dialer) (*ua.Agent, error) {
	ring, err := a.secrets.ring(ctx, a.operator, a.name)
	if err != nil {
		return nil, err
	}
	connect := func(keys.Public) (wire.Line, error) { return dial(ctx, ring.Signer()) }
	return ua.OpenHosted(device.Config{Dir: cache, Ring: ring, Host: connect}, ua.Options{})
}

// RemoveLeftovers deletes from a data directory the caches that crashes in [Account.Act]
// have left of an account. The server removes the account's own.
func RemoveLeftovers(dir string, name keys.Name) error {
	if err := name.Check(); err != nil {
		return err
	}
	files, err := os.ReadDir(dir)
	for _, file := range files {
		if strings.HasPrefix(file.Name(), actingPrefix(name)) {
			err = errors.Join(err, os.RemoveAll(filepath.Join(dir, file.Name())))
		}
	}
	return err
}

// actingPrefix starts the names of the caches of [Account.Act], which a crash may leave.
func actingPrefix(name keys.Name) string { return "acting-" + string(name) + "@" }
