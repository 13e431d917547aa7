<?php

use Symfony\Component\PropertyAccess\PropertyAccess;
use Symfony\Component\PropertyAccess\PropertyAccessorInterface;
use Symfony\Component\Serializer\Normalizer\ObjectNormalizer;

// Prints, as JSON, the properties that Symfony's serializer sees in a class and in each class that it holds.
// The arguments are the file of the class and, if it is known, the name of the class.

final class Description
{
    /** @var array<string, mixed> */
    public array $classes = [];

    /** Describes a class once, and returns its name. */
    public function add(string $name): string
    {
        $class = new ReflectionClass($name);
        if (isset($this->classes[$class->name])) {
            return $class->name;
        }
        $this->classes[$class->name] = [];
        if ($class->isEnum()) {
            $cases = array_map(static fn ($case) => $case->value ?? null, $name::cases());
            $this->classes[$class->name] = ['cases' => $cases];

            return $class->name;
        }
        $parameters = array_column($class->getConstructor()?->getParameters() ?? [], null, 'name');
        $sent = $this->sent($class);
        $properties = [];
        for ($owner = $class; $owner; $owner = $owner->getParentClass()) {
            foreach ($owner->getProperties() as $property) {
                if (self::isIgnored($class, $property)) {
                    unset($parameters[$property->name]);
                } elseif (!$property->isStatic()) {
                    $properties[$property->name] ??= $this->property($class, $property, $parameters[$property->name] ?? null, $sent);
                }
            }
        }
        foreach (array_diff_key($parameters, $properties) as $parameter) {
            $properties[$parameter->name] = $this->property($class, null, $parameter, $sent);
        }
        $seen = array_filter($properties, static fn ($each) => $each['isSent'] || $each['isReceived']);
        $this->classes[$class->name] = ['properties' => array_values($seen)];

        return $class->name;
    }

    /** The names that Symfony reads from a class. Versions differ in what they take for a getter, so the installed one is asked. */
    private function sent(ReflectionClass $class): array
    {
        if (class_exists(ObjectNormalizer::class) && class_exists(PropertyAccess::class) && !$class->isAbstract()) {
            // The real accessor would call the getters of an object that no constructor has filled.
            $accessor = new class implements PropertyAccessorInterface {
                public function isReadable($object, $path): bool { return true; }
                public function isWritable($object, $path): bool { return false; }
                public function getValue($object, $path): mixed { return null; }
                public function setValue(&$object, $path, $value): void {}
            };
            $extract = fn () => $this->extractAttributes($class->newInstanceWithoutConstructor());

            return $extract->call(new ObjectNormalizer(propertyAccessor: $accessor));
        }
        // With no Symfony to ask, only what every version sends is counted.
        $names = array_column($class->getProperties(ReflectionProperty::IS_PUBLIC), 'name');
        foreach ($class->getMethods(ReflectionMethod::IS_PUBLIC) as $method) {
            if (!$method->isStatic() && !$method->getNumberOfRequiredParameters() && preg_match('/^(?:get|is|has)([A-Z].*)/', $method->name, $match)) {
                $names[] = $class->hasProperty($match[1]) ? $match[1] : lcfirst($match[1]);
            }
        }

        return $names;
    }

    private static function isIgnored(ReflectionClass $class, ReflectionProperty $property): bool
    {
        $accessors = array_filter($class->getMethods(), static fn ($method) => preg_match("/^(get|is|has|set)$property->name$/i", $method->name));

        return [] !== array_filter([$property, ...$accessors], static fn ($each) => null !== self::attribute($each, 'Ignore'));
    }

    private function property(ReflectionClass $class, ?ReflectionProperty $property, ?ReflectionParameter $parameter, array $sent): array
    {
        $name = $property?->name ?? $parameter->name;
        $setter = 'set'.str_replace('_', '', $name);
        $declared = $property?->getType() ?? $parameter?->getType();
        $scope = $property?->getDeclaringClass() ?? $parameter->getDeclaringClass();
        $documented = self::tag($property?->getDocComment(), '@var', '')
            ?? self::tag($parameter?->getDeclaringFunction()->getDocComment(), '@param', '\s+\$'.$name.'\b');
        $isVague = \in_array(preg_replace('/^\?|\|null$/', '', (string) $declared), ['', 'array', 'iterable', 'mixed'], true);
        $types = $isVague && $documented ? $this->types($documented, $scope) : $this->types((string) ($declared ?? 'mixed'), $scope, true);
        if ($declared && 'mixed' !== (string) $declared) {
            $types = array_filter($types, static fn ($type) => 'null' !== $type['name']);
            $types = [...$types, ...($declared->allowsNull() ? [['name' => 'null']] : [])];
        }
        $renamed = $property ? self::attribute($property, 'SerializedName') : null;

        return [
            'name' => $renamed ? reset($renamed) : $name,
            'types' => $types,
            'isSent' => \in_array($name, $sent, true),
            'isReceived' => $parameter || $property->isPublic() || ($class->hasMethod($setter) && $class->getMethod($setter)->isPublic()),
        ];
    }

    /** Each member of a union, such as `list<Line>|null`, with the types of its items if it is an array. */
    private function types(string $text, ReflectionClass $scope, bool $isQualified = false): array
    {
        $types = [];
        foreach (self::split(preg_replace('/^\?/', 'null|', trim($text)), '|') as $type) {
            if (preg_match('/^\((.*)\)\[\]$|^(.*)\[\]$/s', $type, $match)) {
                $types[] = ['name' => 'array', 'items' => $this->types(end($match), $scope)];
            } elseif (preg_match('/^(?:non-empty-)?(array|list|iterable)<(.*)>$/s', $type, $match)) {
                $arguments = self::split($match[2], ',');
                $types[] = ['name' => 'list' === $match[1] ? 'list' : 'array', 'items' => $this->types(end($arguments), $scope)];
            } else {
                $types[] = $this->type(preg_replace('/[<{].*/s', '', $type), $scope, $isQualified);
            }
        }

        return $types;
    }

    private function type(string $name, ReflectionClass $scope, bool $isQualified): array
    {
        $class = \in_array($name, ['self', 'static'], true) ? $scope->name : ($isQualified ? $name : self::resolve($name, $scope));

        return match (true) {
            \in_array($name, ['null', 'mixed', 'array', 'list', 'float'], true) => ['name' => $name],
            (bool) preg_match('/^([a-z-]+-)?string$|^[\'"]/', $name) => ['name' => 'string'],
            (bool) preg_match('/^([a-z-]+-)?int(eger)?$|^-?\d+$/', $name) => ['name' => 'int'],
            \in_array($name, ['bool', 'boolean', 'true', 'false'], true) => ['name' => 'bool'],
            'iterable' === $name => ['name' => 'array'],
            is_a($class, DateTimeInterface::class, true) => ['name' => 'time'],
            is_a($class, DateInterval::class, true), is_a($class, DateTimeZone::class, true),
            str_starts_with($class, 'Symfony\Component\Uid\\'), 'BcMath\Number' === $class => ['name' => 'string'],
            !class_exists($class) || is_a($class, JsonSerializable::class, true) => ['name' => 'unknown', 'class' => $class],
            default => ['name' => 'class', 'class' => $this->add($class)],
        };
    }

    /** A class in a doc-block is named as the imports of its file have it. */
    private static function resolve(string $name, ReflectionClass $scope): string
    {
        [$first, $rest] = explode('\\', $name, 2) + [1 => null];
        preg_match_all('/^use\s+\\\\?((?:\w+\\\\)*(\w+))(?:\s+as\s+(\w+))?\s*;/m', file_get_contents($scope->getFileName()), $imports, \PREG_SET_ORDER);
        foreach ($imports as $import) {
            if (end($import) === $first) {
                return $import[1].(null === $rest ? '' : '\\'.$rest);
            }
        }

        return ltrim('' === $first ? $name : $scope->getNamespaceName().'\\'.$name, '\\');
    }

    /** Splits at each separator that is inside no brackets. */
    private static function split(string $text, string $separator): array
    {
        return array_map('trim', preg_split('/([<{(](?:[^<>{}()]|(?1))*[>})])(*SKIP)(*FAIL)|['.$separator.']/', $text));
    }

    private static function tag(string|false|null $comment, string $tag, string $after): ?string
    {
        $type = '((?:[^\s<{(*]|([<{(](?:[^<>{}()]|(?2))*[>})]))+)';

        return preg_match("/$tag\s+$type$after/", (string) $comment, $match) ? $match[1] : null;
    }

    private static function attribute(ReflectionProperty|ReflectionMethod $member, string $name): ?array
    {
        foreach ($member->getAttributes() as $attribute) {
            if (preg_match("/^Symfony.Component.Serializer.\w+.$name$/", $attribute->getName())) {
                return $attribute->getArguments();
            }
        }

        return null;
    }
}

ini_set('display_errors', 'stderr');
[, $file, $wanted] = $argv;
if (!$file = realpath($file)) {
    exit('there is no such file');
}

for ($folder = \dirname($file); $folder !== \dirname($folder); $folder = \dirname($folder)) {
    if (is_file("$folder/vendor/autoload.php")) {
        require "$folder/vendor/autoload.php";
        break;
    }
}
// Debian's packages put Symfony on the include path.
if (!class_exists(ObjectNormalizer::class)) {
    foreach (['Serializer', 'PropertyAccess'] as $component) {
        if ($autoloader = stream_resolve_include_path("Symfony/Component/$component/autoload.php")) {
            require_once $autoloader;
        }
    }
}
// With no Composer, other classes are found from this one, where PSR-4 would put them.
$namespace = preg_match('/\bnamespace\s+([\w\\\\]+)\s*;/', file_get_contents($file), $match) ? explode('\\', $match[1]) : [];
spl_autoload_register(static function (string $class) use ($file, $namespace): void {
    $parts = explode('\\', $class);
    for ($shared = 0; $shared < \count($namespace) && $namespace[$shared] === ($parts[$shared] ?? null); ++$shared);
    $path = \dirname($file, 1 + \count($namespace) - $shared).'/'.implode('/', \array_slice($parts, $shared)).'.php';
    if ($shared && is_file($path)) {
        require_once $path;
    }
});

ob_start();
require_once $file;
ob_end_clean();
$declared = array_filter(get_declared_classes(), static fn ($name) => (new ReflectionClass($name))->getFileName() === $file && !enum_exists($name));
$named = array_filter($declared, static fn ($name) => $name === $wanted || str_ends_with('\\'.$name, '\\'.basename($file, '.php')));
if (!$class = reset($named) ?: reset($declared)) {
    exit('it declares no class');
}
$description = new Description();
echo json_encode(['name' => $description->add($class), 'classes' => $description->classes], \JSON_THROW_ON_ERROR);
