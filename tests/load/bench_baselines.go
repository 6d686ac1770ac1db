package main

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"syscall"
	"time"

	"allot/internal/local"
	"allot/tests/internal/textbook"
)

// textbookCommand is the baseline's own process, as Allot has one.
type textbookCommand struct {
	DatabaseURL string `env:"DATABASE_URL"`
	Key         string `env:"ALLOT_ADMIN_KEY"`
	Connections int    `env:"TEXTBOOK_CONNECTIONS" default:"8"`
}

func (c textbookCommand) Run(ctx context.Context) error {
	listener, err := net.FileListener(os.NewFile(3, "listener"))
	if err != nil {
		return fmt.Errorf("only bench starts this: %w", err)
	}
	return textbook.Serve(ctx, listener, c.DatabaseURL, c.Key, c.Connections)
}

// runSQL sends each script by itself, as some statements can't share a transaction.
func runSQL(ctx context.Context, url string, scripts ...string) error {
	db, err := sql.Open("postgres", url)
	if err != nil {
		return err
	}
	for _, script := range scripts {
		if _, err = db.ExecContext(ctx, script); err != nil {
			break
		}
	}
	return errors.Join(err, db.Close())
}

// baselineDatabase makes one in Allot's own Postgres.
func (b *bench) baselineDatabase(ctx context.Context, rows string) (string, error) {
	url, err := b.stack.Postgres.CreateDatabase(ctx)
	if err != nil {
		return "", err
	}
	return url, runSQL(ctx, url, textbook.Schema+rows)
}

func (b *bench) startTextbook(ctx context.Context) (stop func() error, err error) {
	url, err := b.baselineDatabase(ctx, "")
	if err != nil {
		return nil, err
	}
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		return nil, err
	}
	defer func() { _ = listener.Close() }()
	socket, err := listener.File()
	if err != nil {
		return nil, err
	}
	defer func() { _ = socket.Close() }()
	process := exec.Command(self, "textbook")
	process.Env = append(os.Environ(), "DATABASE_URL="+url, "ALLOT_ADMIN_KEY="+b.stack.AdminKey)
	process.ExtraFiles, process.Stderr = []*os.File{socket}, os.Stderr
	child, err := local.Spawn(process, syscall.SIGTERM)
	if err != nil {
		return nil, err
	}
	b.textbook = &system{addrs: []string{listener.Addr().String()}, key: b.stack.AdminKey}
	return func() error { return child.End(syscall.SIGTERM) }, nil
}

var (
	pgbenchClients = []int{2, 4, 8, 16, 32}
	pgbenchRate    = regexp.MustCompile(`tps = ([\d.]+)`)
)

// bareSQL returns pgbench at the client count that does best here, and its name.
func (b *bench) bareSQL(ctx context.Context) (contender, string, error) {
	if b.bare.url == "" {
		if err := b.findBareSQL(ctx); err != nil {
			return nil, "", err
		}
	}
	return func(ctx context.Context, length time.Duration) (figure, error) {
		return b.pgbench(ctx, b.bare.url, b.bare.clients, length)
	}, fmt.Sprintf("Bare SQL, %d clients", b.bare.clients), nil
}

func (b *bench) findBareSQL(ctx context.Context) (err error) {
	b.bare.url, err = b.baselineDatabase(ctx, `
		INSERT INTO assignees (id, capacity) SELECT 'a' || n, 4 FROM generate_series(0, 255) n;
		INSERT INTO tickets (id, subject) SELECT 't' || n, 'Cannot sign in' FROM generate_series(0, 255) n;`)
	if err != nil {
		return err
	}
	trying := b.screen.progress("Finding pgbench's best client count", len(pgbenchClients))
	defer trying.finish()
	var best float64
	for _, clients := range pgbenchClients {
		f, err := b.pgbench(ctx, b.bare.url, clients, b.Round/2)
		if err != nil {
			return err
		}
		if trying.step(); f.rate > best {
			b.bare.clients, best = clients, f.rate
		}
	}
	return nil
}

// way is one way of sending Allot commands.
type way struct {
	name    string
	measure contender
}

// againstBareSQL measures some by turns with pgbench.
func (b *bench) againstBareSQL(ctx context.Context, title string, least float64, ways ...way) error {
	bare, bareName, err := b.bareSQL(ctx)
	if err != nil {
		return err
	}
	contenders := []contender{bare}
	for _, w := range ways {
		contenders = append(contenders, w.measure)
	}
	f, err := b.alternate(ctx, title, b.Round, contenders...)
	if err != nil {
		return err
	}
	var rates, ratios []row
	for i, w := range ways {
		rates, ratios = append(rates, f[i+1].row(w.name)), append(ratios, atLeast(w.name, f[i+1].rate/f[0].rate, least))
	}
	b.screen.section(title, append(rates, f[0].row(bareName))...)
	b.screen.section("Against bare SQL", ratios...)
	return nil
}

func (b *bench) pgbench(ctx context.Context, url string, clients int, length time.Duration) (figure, error) {
	program, err := local.PostgresProgram("pgbench")
	if err != nil {
		return figure{}, err
	}
	dir, err := os.MkdirTemp(b.stack.Dir, "pgbench-")
	if err != nil {
		return figure{}, err
	}
	// Left to itself the planner scans these small tables whole, which is slower.
	run := exec.CommandContext(ctx, program, "--no-vacuum", "--protocol=prepared", "--file=-", "--log", "--sampling-rate=0.2",
		"--client="+strconv.Itoa(clients), "--jobs="+strconv.Itoa(min(clients, runtime.NumCPU())),
		"--time="+strconv.Itoa(max(1, int(length.Seconds()))), url)
	run.Dir, run.Stdin, run.Env = dir, strings.NewReader(textbook.BareSQL), append(os.Environ(), "PGOPTIONS=-c enable_seqscan=off")
	output, err := run.CombinedOutput()
	match := pgbenchRate.FindSubmatch(output)
	if err != nil || match == nil {
		return figure{}, errors.Join(fmt.Errorf("pgbench said: %s", output), err)
	}
	logs, err := filepath.Glob(filepath.Join(dir, "pgbench_log.*"))
	if err != nil {
		return figure{}, err
	}
	var sampled latencies
	for _, path := range logs {
		log, err := os.ReadFile(path)
		if err != nil {
			return figure{}, err
		}
		for line := range strings.Lines(string(log)) {
			var client, transaction, micros int64
			if _, err := fmt.Sscan(line, &client, &transaction, &micros); err != nil {
				return figure{}, fmt.Errorf("pgbench logged %q: %w", line, err)
			}
			sampled.add(time.Duration(micros) * time.Microsecond)
		}
	}
	f := figureOf(sampled, length)
	f.rate, err = strconv.ParseFloat(string(match[1]), 64)
	return f, err
}
