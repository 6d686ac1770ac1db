package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"allot/internal/desk"
	"allot/internal/httpapi"
	"allot/internal/importer"
)

// batchCall outlasts a batch each of whose steps waits as long as a node lets it.
const batchCall = 2 * time.Minute

type importCommand struct {
	Kind string `arg:"" enum:"tickets,assignees" help:"tickets or assignees."`
	File string `arg:"" help:"A CSV file of any size, or - for standard input."`
	importer.Options
	Remote
}

func (c *importCommand) Run(ctx context.Context) error {
	file, err := openSeekable(c.File)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	work := &importer.Import{
		Kind: desk.Kind(strings.TrimSuffix(c.Kind, "s")), File: file, Options: c.Options, Node: remoteNode{&c.Remote}, Decode: httpapi.DecodeCommand,
	}
	following, stop := context.WithCancel(ctx)
	var shown sync.WaitGroup
	shown.Go(func() {
		_ = follow(following, "import", func() (progress, error) { // It ends only by stop.
			done, total := work.Progress()
			return progress{done: done, total: total}, nil
		})
	})
	result, err := work.Run(ctx)
	stop()
	shown.Wait()

	written := result.Created + result.Updated + result.Unchanged
	if ctx.Err() != nil && err != nil {
		err = errors.New("interrupted")
	}
	if err != nil && result.Rows > 0 && !c.DryRun {
		return fmt.Errorf("%w; %d of %d rows are known to be in, and running this again finishes the import", err, written, result.Rows)
	} else if err != nil {
		return err
	}
	if err := report(&c.Remote, result, func() error { return c.describe(result) }); err != nil || len(result.Errors) == 0 {
		return err
	}
	for _, fault := range result.Errors {
		fmt.Fprintln(os.Stderr, fault)
	}
	if written > 0 {
		return errors.New("the desk changed meanwhile, and the import stopped part of the way; running this again finishes it")
	}
	return errors.New("no row was imported")
}

func (c *importCommand) describe(result importer.Report) error {
	for _, field := range slices.Sorted(maps.Keys(result.Columns)) {
		fmt.Printf("%-26s%q\n", field, result.Columns[field])
	}
	if len(result.IgnoredColumns) > 0 {
		fmt.Printf("%-26s%s\n", "(ignored)", strings.Trim(fmt.Sprintf("%q", result.IgnoredColumns), "[]"))
	}
	for _, warning := range result.Warnings {
		fmt.Println("Note:", warning)
	}
	counts := fmt.Sprintf("%d rows: %d created, %d updated, %d unchanged.", result.Rows, result.Created, result.Updated, result.Unchanged)
	if c.DryRun {
		counts += " This was a dry run, so nothing was written."
	}
	return say("\n%s", counts)()
}

// openSeekable copies a pipe to a file that has no name, as an import reads its rows several times.
func openSeekable(name string) (_ *os.File, err error) {
	file := os.Stdin
	if name != "-" {
		if file, err = os.Open(name); err != nil { //nolint:gosec // Its own user names it.
			return nil, err
		}
	}
	if info, err := file.Stat(); err != nil || info.Mode().IsRegular() {
		return file, err
	}
	defer func() { _ = file.Close() }()
	spool, err := os.CreateTemp("", "allot-import-")
	if err != nil {
		return nil, err
	}
	if err = os.Remove(spool.Name()); err == nil {
		_, err = io.Copy(spool, file)
	}
	return spool, err
}

// remoteNode takes an import's requests to a running node.
type remoteNode struct{ *Remote }

func (n remoteNode) List(ctx context.Context, listing desk.Listing) (page desk.Page, _ error) {
	query := url.Values{"consistency": {"strong"}, "limit": {strconv.Itoa(listing.Limit)}}
	if listing.Status != "" {
		query.Set("status", listing.Status)
	}
	if listing.After != "" {
		query.Set("cursor", httpapi.CursorAfter(listing.Kind, listing.After))
	}
	for _, id := range listing.Among {
		query.Add("id", string(id))
	}
	list, err := fetch[httpapi.List[jsontext.Value]](ctx, n.Remote, quickCall, http.MethodGet, "/v1/"+string(listing.Kind)+"s?"+query.Encode())
	for _, doc := range list.Items {
		var entity struct {
			ID desk.ID `json:"id"`
		}
		err = errors.Join(err, json.Unmarshal(doc, &entity))
		page.Items = append(page.Items, desk.Item{ID: entity.ID, JSON: doc})
	}
	page.More = list.NextCursor != nil
	return page, err
}

func (n remoteNode) Send(ctx context.Context, commands []importer.Command, key string) ([]*desk.Error, error) {
	ctx, cancel := context.WithTimeout(ctx, batchCall)
	defer cancel()
	body := bytes.NewReader(desk.MustMarshal(httpapi.BatchOf(commands, key != "")))
	// Only a refusal has a code, so the rest of each result is passed over.
	var answer struct {
		Results []struct {
			Body struct {
				Code   desk.Code `json:"code"`
				Detail string    `json:"detail"`
			} `json:"body"`
		} `json:"results"`
	}
	if err := n.call(ctx, http.MethodPost, "/v1/batch", key, body, func(response io.Reader) error { return json.UnmarshalRead(response, &answer) }); err != nil {
		return nil, err
	}
	if len(answer.Results) != len(commands) {
		return nil, fmt.Errorf("%s answered %d commands with %d results; is it Allot?", n.URL, len(commands), len(answer.Results))
	}
	refusals := make([]*desk.Error, len(commands))
	for i, result := range answer.Results {
		if result.Body.Code != "" {
			refusals[i] = &desk.Error{Code: result.Body.Code, Detail: result.Body.Detail}
		}
	}
	return refusals, nil
}

type exportCommand struct {
	Kind string `arg:"" enum:"tickets,assignees" help:"tickets or assignees."`
	BOM  bool   `help:"Start with a byte-order mark, which Excel needs to show accents."`
	Remote
}

func (c *exportCommand) Run(ctx context.Context) error {
	if c.JSON {
		return errors.New("an export is CSV, so it takes no --json")
	}
	_, err := patiently(ctx, func() (none struct{}, _ error) {
		return none, c.call(ctx, http.MethodGet, "/v1/export/"+c.Kind+"?bom="+strconv.FormatBool(c.BOM), "", nil, func(file io.Reader) error {
			if _, err := io.Copy(os.Stdout, file); err != nil {
				return fmt.Errorf("the export was cut short, and what was written is not all of it: %w", err)
			}
			return nil
		})
	})
	return err
}
