package asking

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/pflag"

	"example.org/ums/cmd/internal/cli"
	"example.org/ums/ua/catalog"
)

// offerCatalog is `ums offer --catalog`.
func (c Commands) offerCatalog(flags *pflag.FlagSet) offering {
	var (
		path    string
		options catalog.TableOptions
	)
	flags.StringVar(&path, "catalog", "", "answer from the records in this CSV or JSON Lines `file`, until stopped")
	flags.StringVar((*string)(&options.Decimal), "decimal", "", "the catalogue's decimal `mark`, where 1,234 is ambiguous: point or comma")
	flags.StringVar((*string)(&options.Dates), "dates", "", "the `order` of the catalogue's dates, where 01/02/2024 is ambiguous: dmy or mdy")
	flags.StringSliceVar(&options.Text, "text", nil, "keep these `columns` of the catalogue as text")
	return offering{"catalog", func(ctx context.Context) error {
		options.Warn = c.Warn
		table, err := catalog.OpenTable(path, options)
		if errors.Is(err, catalog.ErrOption) {
			return cli.Usagef("%w", err)
		} else if err != nil {
			return err
		}
		defer table.Close()
		what := cli.Count(table.Len(), "record")
		if columns := table.Columns(); len(columns) > 0 {
			what += " with " + strings.Join(columns, ", ")
		}
		return c.serve(ctx, table, path, what)
	}}
}

// offerDir is `ums offer --dir`.
func (c Commands) offerDir(flags *pflag.FlagSet) offering {
	var dir string
	flags.StringVar(&dir, "dir", "", "offer the files in and below this `directory`, but no hidden ones and no links, until stopped")
	return offering{"dir", func(ctx context.Context) error {
		profile, err := c.Profile()
		if err != nil {
			return err
		}
		folder, err := catalog.OpenFolder(ctx, dir, catalog.FolderOptions{Private: profile, Warn: c.Warn})
		if err != nil {
			return err
		}
		defer folder.Close()
		return c.serve(ctx, folder, dir, cli.Count(folder.Len(), "file")+" with name, path, ext, size, modified and sha256")
	}}
}
