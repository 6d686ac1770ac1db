package local

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// Errors for a store that isn't installed. They come wrapped with the command that installs it.
var (
	ErrNoPostgres = errors.New("no Postgres server is installed")
	ErrNoRedis    = errors.New("neither redis-server nor valkey-server is installed")
)

// postgresGlobs are where packages keep the server when it isn't on PATH.
var postgresGlobs = []string{
	"/usr/lib/postgresql/*/bin",
	"/usr/pgsql-*/bin",
	"/usr/libexec/postgresql*",
	"/usr/lib/postgresql*/bin",
	"/usr/local/pgsql/bin",
	"/opt/homebrew/opt/postgresql*/bin",
	"/usr/local/opt/postgresql*/bin",
	"/home/linuxbrew/.linuxbrew/opt/postgresql*/bin",
	"/Applications/Postgres.app/Contents/Versions/*/bin",
}

// redisDirs are searched after PATH.
var redisDirs = []string{"/usr/bin", "/usr/local/bin", "/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin"}

// oldestPostgres is the oldest major version that the store accepts.
const oldestPostgres = 14

// packageNames repeats two rows of scripts/need. el is for dnf on RHEL 8 and 9
// and their rebuilds, whose plain postgresql-server is too old.
type packageNames struct{ apt, dnf, el, apk, pacman, brew string }

var (
	osRelease = "/etc/os-release"
	isEL      = regexp.MustCompile(`(?m)^PLATFORM_ID="platform:el[89]"`)
)

var (
	postgresPackages = packageNames{"postgresql", "postgresql-server", "@postgresql:16/server", "postgresql", "postgresql", "postgresql@17"}
	redisPackages    = packageNames{"redis-server", "valkey", "redis", "redis", "valkey", "redis"}
)

func installCommand(p packageNames) string {
	if release, _ := os.ReadFile(osRelease); isEL.Match(release) {
		p.dnf = p.el
	}
	managers := []struct{ program, command string }{
		{"apt-get", "sudo apt-get install " + p.apt},
		{"dnf", "sudo dnf install " + p.dnf},
		{"apk", "sudo apk add " + p.apk},
		{"pacman", "sudo pacman -S " + p.pacman},
		{"brew", "brew install " + p.brew},
	}
	for _, manager := range managers {
		if _, err := exec.LookPath(manager.program); err == nil {
			return manager.command
		}
	}
	return managers[0].command + " (Debian, Ubuntu), or " + managers[len(managers)-1].command + " (macOS)"
}

type installation struct {
	bin   string
	major int
}

var majorVersion = regexp.MustCompile(`\(PostgreSQL\) (\d+)`)

// findPostgres gives the directory of the server's programs: the first on PATH,
// or else the newest, passing over any that is too old. A major other than 0 asks
// for that version, as a cluster opens only with the one that made it.
func findPostgres(major int) (string, error) {
	var packaged []string
	for _, glob := range postgresGlobs {
		matches, _ := filepath.Glob(glob)
		packaged = append(packaged, matches...)
	}
	others := installations(packaged)
	slices.SortStableFunc(others, func(a, b installation) int { return cmp.Compare(b.major, a.major) })
	all := append(installations(filepath.SplitList(os.Getenv("PATH"))), others...)

	if len(all) == 0 {
		return "", fmt.Errorf("%w: install it with `%s`, or set DATABASE_URL and REDIS_URL to stores of your own",
			ErrNoPostgres, installCommand(postgresPackages))
	}
	if major != 0 && major < oldestPostgres {
		return "", fmt.Errorf("the data directory was made by Postgres %d, which Allot has never run on: set ALLOT_DATA_DIR to a new one, or delete it", major)
	}
	for _, found := range all {
		if found.major == major || major == 0 && found.major >= oldestPostgres {
			return found.bin, nil
		}
	}
	if major == 0 {
		return "", fmt.Errorf("%s has Postgres %d, and Allot needs %d or later: install one with `%s` or from https://www.postgresql.org/download/, "+
			"or set DATABASE_URL and REDIS_URL to stores of your own", all[0].bin, all[0].major, oldestPostgres, installCommand(postgresPackages))
	}
	return "", fmt.Errorf("the data was written by Postgres %d, but %s has version %d: install Postgres %[1]d, or set ALLOT_DATA_DIR to a new directory",
		major, all[0].bin, all[0].major)
}

func installations(dirs []string) []installation {
	var found []installation
	for _, dir := range dirs {
		initdb, err := filepath.EvalSymlinks(filepath.Join(dir, "initdb"))
		if err != nil || !filepath.IsAbs(dir) {
			continue
		}
		// Client-only packages such as Homebrew's libpq have initdb but no server.
		bin := filepath.Dir(initdb)
		banner, _ := exec.Command(filepath.Join(bin, "postgres"), "--version").Output()
		if match := majorVersion.FindSubmatch(banner); match != nil {
			major, _ := strconv.Atoi(string(match[1]))
			found = append(found, installation{bin, major})
		}
	}
	return found
}

// PostgresProgram is the path of a program that comes with the server, such as
// pg_dump, pgbench or pg_basebackup.
func PostgresProgram(name string) (string, error) {
	bin, err := findPostgres(0)
	if err != nil {
		return "", err
	}
	return exec.LookPath(filepath.Join(bin, name))
}

func findRedis() (string, error) {
	for _, dir := range append(filepath.SplitList(os.Getenv("PATH")), redisDirs...) {
		for _, name := range []string{"redis-server", "valkey-server"} {
			if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) {
				return path, nil
			}
		}
	}
	return "", fmt.Errorf("%w: install one with `%s`", ErrNoRedis, installCommand(redisPackages))
}
