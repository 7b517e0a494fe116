# Makes a JDK of links to the image's, with our own java in it.
ours=$HOME/.hosted/jdk
real=$(PATH=${PATH#*"$ours/bin:"} && readlink -f "$(command -v java)") || {
	echo 'java: not found' >&2
	exit 127
}
real=${real%/bin/java}
real=${real%/jre}
mkdir -p "$ours/bin"
for entry in "$real"/* "$real"/bin/*; do
	[ -e "$ours${entry#"$real"}" ] || ln -s "$entry" "$ours${entry#"$real"}"
done
rm "$ours/bin/java"
{ printf "#!/bin/sh\nreal='%s'\n" "$real" && cat "$HOME/.hosted/java"; } >"$ours/bin/java"
chmod +x "$ours/bin/java"

# What the warm-up built and installed is the reviewed commit's, and what it failed to fetch may be fetched yet.
[ -d "$HOME/.m2/repository" ] || exit 0
find "$HOME/.m2/repository" -name _remote.repositories -exec grep -l '>=$' {} + | while IFS= read -r record; do
	rm -rf "${record%/*}"
done
# Which version is newest is for the mirror to say, since a later warm-up starts with this folder.
find "$HOME/.m2/repository" \( -name 'maven-metadata-*' -o -name resolver-status.properties -o -name '*.lastUpdated' \) \
	-exec rm {} +
