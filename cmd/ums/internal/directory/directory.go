// Package directory has the commands of ums for values in the directory.
package directory

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/keys"
	"example.org/ums/ua"
)

// Commands makes them.
type Commands struct{ *client.Client }

// Dir returns `ums dir`.
func (c Commands) Dir() *cobra.Command {
	return cli.Group("dir", "Put, get and remove values in the directory that your server's tree shares", c.put(), c.get(), c.rm(),
		&cobra.Command{
			Use: "ls", Short: "List the values that your server keeps for you", Example: "  ums dir ls",
			Args: cli.Args(0, 0), RunE: c.WithAgent(c.list),
		})
}

type valueResult struct {
	Key string `json:"key"`
	// Value has U+FFFD for bytes that are not UTF-8, and Exact then has them all.
	Value    string       `json:"value"`
	Exact    []byte       `json:"base64,omitempty"`
	TTL      int64        `json:"ttl"`
	Expires  time.Time    `json:"expires"`
	Form     string       `json:"form"`
	SignedBy keys.Address `json:"signed_by,omitempty"`
	Claims   keys.Address `json:"claims,omitempty"`
	Kept     bool         `json:"kept,omitempty"`
}

func show(v ua.Value) valueResult {
	seconds := int64((v.TTL + time.Second - 1) / time.Second)
	result := valueResult{Key: v.Key, Value: string(v.Data), TTL: seconds, Expires: v.Expires.Truncate(time.Second), Form: v.Form.String(), Kept: v.Kept}
	if !utf8.Valid(v.Data) {
		result.Exact = v.Data
	}
	if v.Verified {
		result.SignedBy = v.Author
	} else {
		result.Claims = v.Author
	}
	return result
}

func showAll(values []ua.Value) (results []valueResult) {
	for _, v := range values {
		results = append(results, show(v))
	}
	return results
}

// text is the value for a table, which is no place for what is not text.
func (r valueResult) text() string {
	if r.Exact != nil {
		return fmt.Sprintf("(%s, not text; --raw gives it)", cli.Bytes(int64(len(r.Exact))))
	}
	return r.Value
}

func (r valueResult) form() string {
	switch {
	case r.SignedBy != "":
		return "signed by " + string(r.SignedBy)
	case r.Claims != "":
		return "unverified: claims " + string(r.Claims)
	}
	return r.Form
}

// left spells the time to live in its two largest units.
func (r valueResult) left() string {
	const minute, hour, day = 60, 60 * 60, 24 * 60 * 60
	two := func(large int64, name string, small int64, smallName string) string {
		return strings.TrimSuffix(fmt.Sprintf("%d%s %d%s", r.TTL/large, name, r.TTL%large/small, smallName), " 0"+smallName)
	}
	switch {
	case r.TTL >= day:
		return two(day, "d", hour, "h")
	case r.TTL >= hour:
		return two(hour, "h", minute, "m")
	case r.TTL >= minute:
		return two(minute, "m", 1, "s")
	case r.TTL > 0:
		return fmt.Sprintf("%ds", r.TTL)
	}
	return "lapsed"
}

func (c Commands) list(ctx context.Context, _ []string) error {
	values, err := c.Agent.KeptValues(ctx)
	if err != nil {
		return err
	}
	c.NoteIfNone(len(values), "Your server keeps no values for you; `ums dir put KEY VALUE --keep` gives it one.")
	return cli.Table(c.Shell, showAll(values), "KEY TTL FORM VALUE", func(r valueResult) []string {
		return []string{r.Key, r.left(), r.form(), r.text()}
	})
}

// value returns an argument, or in place of "-", the exact bytes of standard input.
func (c Commands) value(arg string) ([]byte, error) {
	if arg != "-" {
		return []byte(arg), nil
	}
	data, err := io.ReadAll(io.LimitReader(c.Stdin(), ua.MaxValueSize+1))
	if len(data) > ua.MaxValueSize {
		return nil, fmt.Errorf("standard input is past the directory's limit of %d bytes for a value", ua.MaxValueSize)
	}
	return data, err
}

// secret returns what --secret gives. An empty one is more likely a mistake than a wish for the default.
func (c Commands) secret(command *cobra.Command, value string) (secret string, err error) {
	flag := command.Flag("secret")
	if secret = flag.Value.String(); secret == "-" {
		if value == "-" {
			return "", cli.Usagef("standard input can give the value or the secret, but not both")
		}
		secret, err = c.ReadSecret("Secret", func(string) bool { return true })
	}
	if secret = strings.TrimSpace(secret); err == nil && secret == "" && flag.Changed {
		err = cli.Usagef("the secret is empty; leave out --secret to use your account's own")
	}
	return secret, err
}
