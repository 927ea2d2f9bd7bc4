package targets

import (
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/cmd/ums/internal/client"
	"example.org/ums/keys"
	"example.org/ums/target"
)

const strategies = "hold, pull, keep, instant, flood or popular"

func domainsFlag(domains *[]keys.Domain) client.CheckedFlag {
	return func(text string) error {
		domain, err := keys.ParseDomain(text)
		*domains = append(*domains, domain)
		return err
	}
}

type audienceFlags struct{ org, public bool }

func (f *audienceFlags) addFlags(command *cobra.Command) {
	command.Flags().BoolVar(&f.org, "org", false, "let any colleague join it by name")
	command.Flags().BoolVar(&f.public, "public", false, "let anyone join it as NAME@DOMAIN")
}

func (f audienceFlags) chosen() (target.Audience, error) {
	switch {
	case f.org && f.public:
		return 0, cli.Usagef("choose one of --org and --public; a public target is open to colleagues too")
	case f.org:
		return target.Colleagues, nil
	case f.public:
		return target.Anyone, nil
	}
	return target.Invitees, nil
}

func parseQuorum(text string) (int, error) {
	quorum, err := strconv.Atoi(text)
	if err != nil || quorum < 1 {
		return 0, fmt.Errorf("%.40q is not a number of homes", text)
	}
	return quorum, nil
}
